import { baseImages, imageFor, type Language } from '../../../lib/support/base-images.ts';
import { IMAGES, RUNTIME_IMAGES } from '../../../src/sandbox/images/names.ts';
import type { Repo } from '../../support/repo.ts';
import type { Workspace } from '../workspace.ts';

export type Texts = Record<string, string>;

/** A row has at most this many runs that change a dependency, as each needs a version of its own. */
export const DEPENDENCY_CHANGES = 5;

/** A Dockerfile's install step prints this, so that BuildKit's log tells a cache miss from a hit. */
export const INSTALLING = 'INSTALLING';
/** Where a step finds the authorities that package registries need, and the mount that puts them there. */
export const [CA_SECRET, CA_MOUNT] = ['/run/secrets/ca', '--mount=type=secret,id=ca'];

export interface Bases {
  build: string;
  run: string;
}

/** A function that every side builds from the same repository. */
export interface Project {
  title: string;
  /** Its folder in the repository. */
  path?: string;
  bases: Bases;
  /** For BuildKit. `uv` is an image with that program as /app/uv. */
  dockerfile(images: Bases & { uv?: string }): string;
  /** More secrets for the Dockerfile's steps, by id. */
  secrets?(space: Workspace): Promise<Record<string, Buffer>>;
  /** The manifests and lock files after so many changes. */
  dependencies(change: number, space: Workspace): Promise<Texts>;
  /** The one file that a source change edits. The function answers with the version. */
  source(version: string): Texts;
  /** Adds what never changes, and may return a few words on its size. */
  fill?(repo: Repo): Promise<string | void>;
  needsUv?: boolean;
  suitsKo?: boolean;
  /** Funcflow builds from the Dockerfile too. */
  isDockerfile?: boolean;
  /** Has rows to serving. A project that needs no compiler also has a floor. */
  serving?: { hasFloor: boolean };
}

/** The images that Funcflow chooses for a project that names no version. */
export function defaultBases(language: Language): Bases {
  const { build, run, versions } = baseImages(RUNTIME_IMAGES, { static: IMAGES.static }).languages[language];
  return { build: imageFor(build, versions[0]!), run: imageFor(run, versions[0]!) };
}
