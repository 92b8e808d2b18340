import type { Finding } from '../../../../crds/source.ts';
import { cut } from '../../../support/text.ts';
import type { Folder } from '../../files.ts';
import { notHonoured } from '../../manifest.ts';
import { shellWords } from '../../shell.ts';
import type { Workspace } from '../runtime.ts';
import { readProperties } from './properties.ts';

/** A major version of Java, and what says so. */
export interface Level {
  major: number;
  text: string;
  from: string;
}

/** What Maven or Gradle makes of a project. */
export interface Tool {
  language: 'java' | 'gradle';
  /** The function's build file. */
  file: string;
  manager: Finding;
  workspace?: Workspace;
  /** The JDK that must compile it. */
  toolchain?: Level;
  /** The oldest Java that will do. */
  floors: Level[];
  /** The newest that is known to. */
  ceilings: Level[];
  /** Shell lines that make the tool ready. */
  setup: string;
  command: string;
  /** Does the same through a process that stays for the next build. */
  residentCommand?: string;
  /** Runs after `build.command`, for what `command` would have done besides. */
  afterUserCommand?: string;
  /** The name of the folders that it writes to. */
  output: 'target' | 'build';
  mainClass?: string;
  /** Why there is nothing to run without a Procfile. */
  advice?: string;
  /** Whether the build files name a library or plugin. */
  uses(artifact: string): boolean;
  /** From the repository's root. */
  manifests: string[];
}

export interface Wrapper {
  version: string;
  manager: Finding;
  setup: string;
}

const WRAPPERS = {
  Maven: { command: 'mvn', file: '.mvn/wrapper/maven-wrapper.properties' },
  Gradle: { command: 'gradle', file: 'gradle/wrapper/gradle-wrapper.properties' },
};

/** The distribution that the nearest wrapper names. */
export async function wrapperOf(name: keyof typeof WRAPPERS, places: Folder[]): Promise<Wrapper | undefined> {
  const { command, file } = WRAPPERS[name];
  for (const place of places) {
    const properties = readProperties(await place.text(file));
    const url = properties.get('distributionUrl');
    if (!url) continue;
    const from = place.pathOf(file);
    const version = /(?:maven|gradle)-(\d[\w.-]{0,40})-(?:bin|all)\.(?:zip|tar\.gz)$/.exec(url)?.[1];
    if (!version || !/^https?:\/\//.test(url))
      throw notHonoured(
        `distributionUrl in ${from} ends in "${cut(url.slice(url.lastIndexOf('/') + 1), 60)}", and is not the HTTP address of a release of ${name}; name one, or remove the wrapper`,
      );
    const checksum = properties.get('distributionSha256Sum')?.toLowerCase() ?? '';
    return {
      version,
      manager: {
        value: `${name} ${version}, or the image's ${name} ${parseInt(version)} if that cannot be downloaded`,
        from,
      },
      setup: shellWords(['use_wrapper', command, from, url, version, checksum]),
    };
  }
  return undefined;
}
