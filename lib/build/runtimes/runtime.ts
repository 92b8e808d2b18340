import { readFileSync } from 'node:fs';
import type { PodSettings } from '../../../crds/deploy.ts';
import type { FunctionSpec } from '../../../crds/function.ts';
import type { Format } from '../../../crds/request.ts';
import type { Detected } from '../../../crds/source.ts';
import type { BaseImages } from '../../support/base-images.ts';
import type { Files, Folder } from '../files.ts';
import type { LockUse } from '../locks/lock.ts';
import type { Start } from '../start-script.ts';
import type { VersionFinding } from '../versions.ts';
import type { Ending, Froms } from './docker/instructions.ts';

/** What a runtime decides from. */
export interface Context {
  files: Files;
  /** The function's folder, from which the rest of the repository can be read. */
  folder: Folder;
  build: Partial<
    Pick<FunctionSpec['build'], 'runtime' | 'version' | 'command' | 'dockerfile' | 'baseImage' | 'projectSecrets'>
  >;
  format?: Format;
  images: BaseImages;
}

/** The part of the repository that a function needs besides its own folder. Paths are relative to `root`. */
export interface Workspace {
  /** Becomes /app. */
  root: Folder;
  /** The file that declares it, from the repository's root. */
  from: string;
  /** Taken whole, with the function's own. A change to one makes a release. */
  folders: string[];
  /** Single files, of which the same is true. Those that do not exist are left out. */
  files: string[];
  /** Files that only the tools need, such as other members' manifests. They are not shipped, and make no release. */
  toolFiles: string[];
  /** Of this lock file, only what the function depends on makes a release. */
  lock?: LockUse;
  /** Whatever else in `toolFiles` matters to this function. A change to it makes a release. */
  facts?: unknown;
}

/** The files that decide a cached step: some of the source's, and some made from them. Relative to /app. */
export interface Manifests {
  paths: string[];
  generated: Record<string, string>;
}

/** An install that sees only the manifests, so that they alone decide when it runs again. Its scripts start in /app. */
export interface Install {
  manifests: Manifests;
  /** The folders that it fills, relative to /app. */
  paths: string[];
  /** Installs what the function needs at run time, which becomes a layer of its own. */
  production?: string;
  /** Then adds what only the build needs. */
  development?: string;
  /** The manifests after whose change its scripts can run on the last install, and leave what they would from nothing. */
  inPlace?: RegExp;
  /** The names of a manager's own notes among the installed files. They are not shipped. */
  volatile?: string[];
}

export interface Build {
  /** Starts in the function's folder below /app, with the source and the install in place. */
  script: string;
  /**
   * What is shipped.
   * - `app`: /app as the script leaves it.
   * - `files`: only what it puts in OUTPUT, which becomes /app.
   * - `files-and-libraries`: that, above a layer of what it puts in LIBRARIES, which becomes /app too.
   * - `image`: a whole image, which it writes to IMAGE_LAYOUT as an OCI layout.
   */
  output: 'app' | 'files' | 'files-and-libraries' | 'image';
  /** Folders below /app that it fills, such as a compiler's cache, and that later builds start with. */
  cache?: {
    manifests: Manifests;
    paths: string[];
  };
}

export const OUTPUT = '/work/image/app';
export const LIBRARIES = '/work/libraries/app';
export const IMAGE_LAYOUT = '/work/layout';
/** Where `images.node` is copied to. */
export const NODE_HOME = '/work/node';
/** For package managers and their like, relative to /app. It is cached with an install, and never shipped. */
export const TOOLS = '.funcflow/tools';

/** How to turn a source into an image. Scripts run in the build Job under `sh -e`, and quote what a user wrote. */
export interface Recipe {
  detected: Pick<Detected, 'manager' | 'build' | 'start'> & { version?: VersionFinding };
  images: {
    build: string;
    run: string;
    /** Where Node comes from, for the front end of a project in another language. */
    node?: string;
  };
  workspace?: Workspace;
  /** Shell lines that come before each script. */
  environment?: string;
  install?: Install;
  /** Without it, the source itself is shipped. */
  build?: Build;
  /** The steps of a Dockerfile that a commit can do again without a builder. */
  ending?: Ending;
  froms?: Froms;
  /** How the image starts: through a script, which needs a shell there, or as one program. */
  start?: Start | { program: string; args?: string[] };
  /** Files added to the source, relative to /app. */
  generated?: Record<string, string>;
  /** Files for the Job alone, relative to /work/job. */
  jobFiles?: Record<string, string>;
  /** Source files that take no part, such as committed packages that the install replaces. */
  excluded?: RegExp;
  /** Source files that the build reads and the image must not hold, such as those with credentials. */
  unshipped?: RegExp;
  probes?: PodSettings['probes'];
  format?: Format;
  /** True when its entry point ends kept-alive connections on being told to. */
  drains?: boolean;
}

export interface Runtime {
  /** The file that marks a project as this runtime's. */
  detect(files: Files): string | undefined;
  recipe(context: Context): Promise<Recipe>;
}

export function buildsImage({ build }: Recipe): boolean {
  return build?.output === 'image';
}

export function entrypointFile(name: string): string {
  return readFileSync(new URL(`./entrypoints/${name}`, import.meta.url), 'utf8');
}
