import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { cachePath, fingerprint } from '../../../src/bootstrap/toolchain.js';
import type { Repo } from '../../support/repo.ts';
import type { Workspace } from '../workspace.ts';

export type Texts = Record<string, string>;

/** Each project can change its dependencies this many times, each time to a set that it has not had. */
export const DEPENDENCY_CHANGES = 5;

/** A Dockerfile's install step prints this, so that the pipeline's log tells a cache miss from a hit. */
export const INSTALLING = 'INSTALLING';

/** A function that every side builds from the same repository. */
export interface Project {
  title: string;
  /** Its folder in the repository. */
  path?: string;
  /** For the pipeline. It stays out of the repository, and has few steps, as each costs buildah a commit. */
  dockerfile: string;
  /** The manifests and lock files after so many changes. */
  dependencies(change: number, space: Workspace): Promise<Texts>;
  /** The one file that a source change edits. The function answers with the version. */
  source(version: string): Texts;
  /** Adds what never changes, and returns a few words on its size. */
  fill?(repo: Repo): Promise<string>;
}

/** Keeps a lock file outside the checkout, so that later runs build the same versions. */
export async function cachedLock(inputs: unknown, make: () => Promise<string>): Promise<string> {
  const file = cachePath('bench', `${fingerprint(inputs)}.lock`);
  if (!existsSync(file)) {
    mkdirSync(cachePath('bench'), { recursive: true });
    writeFileSync(`${file}.${process.pid}`, await make());
    renameSync(`${file}.${process.pid}`, file);
  }
  return readFileSync(file, 'utf8');
}
