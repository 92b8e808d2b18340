// Follows imports from a function's packages through the repository.
import { posix } from 'node:path';
import { isWithin } from '../../../source/snapshot.ts';
import type { Folder } from '../../files.ts';
import type { GoFile } from './go-file.ts';
import type { Module } from './modules.ts';
import type { Sources } from './sources.ts';

const MOST_IMPORTS = 5000;

export interface Imports {
  packages: { folder: Folder; files: GoFile[] }[];
  /** Whether any package comes from outside the repository and the standard library. */
  external: boolean;
  /** False if some code was not read, so that more may be needed. */
  complete: boolean;
}

/** Of nested modules, the one with the longest path that has the package gives it. */
async function locate(sources: Sources, modules: Module[], importPath: string): Promise<Folder | undefined> {
  const holders = modules
    .filter(({ name }) => isWithin(name, importPath))
    .sort((a, b) => b.name.length - a.name.length);
  for (const { name, folder } of holders) {
    const place = folder.folder(posix.relative(name, importPath));
    if (!isWithin(folder.path, place.path)) continue;
    const { files, complete } = await sources.package(place);
    if (files.length > 0 || !complete) return place;
  }
  return undefined;
}

/** Build constraints are not evaluated, so the answer holds for any tags. */
export async function followImports(sources: Sources, modules: Module[], starts: Folder[]): Promise<Imports> {
  const found: Imports = { packages: [], external: false, complete: true };
  const queue = new Map(starts.map((folder) => [folder.path, folder]));
  const seen = new Set<string>();
  for (const folder of queue.values()) {
    const { files, complete } = await sources.package(folder);
    found.packages.push({ folder, files });
    found.complete &&= complete;
    for (const importPath of files.flatMap(({ imports }) => imports)) {
      if (seen.has(importPath)) continue;
      if (seen.add(importPath).size > MOST_IMPORTS) return { ...found, complete: false };
      const place = await locate(sources, modules, importPath);
      if (place) queue.set(place.path, place);
      else found.external ||= Boolean(importPath.split('/', 1)[0]?.includes('.'));
    }
  }
  return found;
}
