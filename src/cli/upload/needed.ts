// Which files of a working folder, and of the workspace around it, a build needs.
import { join, posix } from 'node:path';
import { inspect, type Wishes } from '../../../lib/build/project.ts';
import { ignoreTest } from '../../../lib/build/runtimes/docker/patterns.ts';
import { localSnapshot } from '../../../lib/source/local-snapshot.ts';
import { isWithin, joinPaths, parentOf, type Snapshot } from '../../../lib/source/snapshot.ts';
import { baseImages } from '../../../lib/support/base-images.ts';
import { locate } from '../folder.ts';

export interface Needed {
  /** The folder on this machine that holds them all. */
  top: string;
  /** The function's folder and the files, relative to that. */
  path: string;
  files: string[];
}

/** Notes each file that is read, since the operator will read the same. */
function recording(snapshot: Snapshot, read: Set<string>): Snapshot {
  return {
    ...snapshot,
    read: (path) => (read.add(path), snapshot.read(path)),
    async source(folder) {
      const source = await snapshot.source(folder);
      return { ...source, read: (path) => (read.add(joinPaths(folder, path)), source.read(path)) };
    },
  };
}

export async function neededFiles(dir: string, build: Wishes['build']): Promise<Needed> {
  const { root, path } = locate(dir);
  const needed = new Set<string>();
  const project = await inspect(recording(localSnapshot(root), needed), path, { build, images: baseImages() });
  const isIgnored = ignoreTest(project.recipe.jobFiles?.['dockerfile/ignore'] ?? '');
  for (const file of project.source.files.keys())
    if (project.includes(file) && !isIgnored(file.split('/'))) needed.add(joinPaths(project.selection.root, file));
  let top = path;
  for (const file of needed) while (!isWithin(top, file)) top = parentOf(top);
  const below = (one: string): string => posix.relative(`/${top}`, `/${one}`);
  return { top: join(root, top), path: below(path), files: [...needed].map(below).sort() };
}
