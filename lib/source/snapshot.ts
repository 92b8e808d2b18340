import { posix } from 'node:path';
import { terminal } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import type { Source, SourceFile } from './source.ts';

/** A whole repository at one moment. Only what is asked for is read. Paths are from its root, which is `''`. */
export interface Snapshot {
  /** The files directly in a folder, by name. */
  entries(folder: string): Promise<Map<string, SourceFile>>;
  /** Every file below a folder, relative to it. */
  paths(folder: string): Promise<string[]>;
  read(path: string): Promise<Buffer>;
  source(folder: string): Promise<Source>;
}

/** Joins paths into one with no `.` and no slash at either end. It starts with `..` if it leaves the root. */
export function joinPaths(...paths: string[]): string {
  return posix.join('.', ...paths).replace(/^\.\/?$|\/$/, '');
}

export function parentOf(path: string): string {
  return joinPaths(posix.dirname(path));
}

export function isWithin(folder: string, path: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}

export function missingFolder(folder: string, where: string): Error {
  return terminal('PathNotFound', `${where} has no folder "${folder}"; set source.git.path to the function's folder`);
}

/** A source that is all there is, such as inline files. */
export function snapshotOf(whole: Source): Snapshot {
  const below = (folder: string): [string, SourceFile][] =>
    [...whole.files].flatMap(([path, file]) => (isWithin(folder, path) ? [[posix.relative(folder, path), file]] : []));
  return {
    entries: (folder) => Promise.resolve(new Map(below(folder).filter(([path]) => !path.includes('/')))),
    paths: (folder) => Promise.resolve(below(folder).map(([path]) => path)),
    read: (path) => whole.read(path),
    source(folder) {
      if (!folder) return Promise.resolve(whole);
      const files = below(folder);
      if (files.length === 0) return Promise.reject(missingFolder(folder, 'the source'));
      return Promise.resolve({
        tree: hashOf(files),
        files: new Map(files),
        read: (path) => whole.read(joinPaths(folder, path)),
        walk: (visit) =>
          whole.walk(async (entry) => {
            if (isWithin(folder, entry.path)) await visit({ ...entry, path: posix.relative(folder, entry.path) });
          }),
      });
    },
  };
}
