// What projects declare about their runtime's version.
import semver from 'semver';
import { z } from 'zod';
import type { Finding } from '../../crds/source.ts';
import { cut } from '../support/text.ts';
import type { Folder } from './files.ts';
import { notHonoured, readToml } from './manifest.ts';

export interface Declaration {
  /** As written, such as `>=22` or `3.12.4`. The versions in it are tried when none of the chart's fits. */
  text: string;
  from: string;
  /** Takes a version of three numbers. */
  accepts(version: string): boolean;
  /** From a folder above the function's, so that the function's own declarations win over it. */
  inherited?: boolean;
  /** Only a hint, which gives way to any declaration. */
  isHint?: boolean;
}

export interface VersionFinding extends Finding {
  /** What files above the function's folder declare. A change to that makes a release too. */
  inherited?: string[];
}

/** A version, which may leave out its last parts, or a range in npm's syntax. */
export function versionRange(text: string, from: string): Declaration {
  const range = text.length <= 256 && semver.validRange(text);
  if (!range)
    throw notHonoured(
      `${from} asks for "${cut(text, 60)}", which is no version; write one there, or set build.version`,
    );
  return { text, from, accepts: (version) => semver.satisfies(version, range) };
}

const miseVersion = z.union([
  z.string(),
  // As a number, 3.10 could not be told from 3.1.
  z.number().transform((number) => (Number.isInteger(number) ? String(number) : `${number} without quotes`)),
  z.object({ version: z.string() }).transform(({ version }) => version),
]);
const mise = z.object({ tools: z.record(z.string(), z.unknown()).default({}) });

function meaningfulLines(text: string): string[] {
  return text.split('\n').flatMap((line) => line.split('#', 1)[0]?.trim() || []);
}

function versionIn(file: string, text: string, tools: string[]): string | undefined {
  if (file === '.tool-versions')
    return meaningfulLines(text)
      .map((line) => line.split(/\s+/))
      .find(([tool = '']) => tools.includes(tool))?.[1];
  if (!file.endsWith('mise.toml')) return meaningfulLines(text)[0];
  const listed = readToml(file, text, mise).tools;
  return miseVersion.safeParse(
    tools
      .map((tool) => listed[tool])
      .flat()
      .find(Boolean),
  ).data;
}

/**
 * The version in the nearest version manager's file, at or above a folder. `files` are the language's own, which hold
 * just a version, and `tools` its names in asdf's and mise's files.
 */
export async function pinnedVersion(
  folder: Folder,
  files: string[],
  tools: string[],
): Promise<Omit<Declaration, 'accepts'> | undefined> {
  for (const place of folder.upwards()) {
    for (const file of [...files, '.tool-versions', 'mise.toml', '.mise.toml']) {
      const content = await place.text(file);
      const text = content && versionIn(file, content, tools);
      if (!text) continue;
      // These leave the choice to whoever builds.
      if (/^(system|latest|stable)$/.test(text)) return undefined;
      return { text, from: place.pathOf(file), inherited: place !== folder };
    }
  }
  return undefined;
}
