import { hashOf } from '../support/hash.ts';
import { lockedFor } from './locks/lock.ts';
import type { LockReader } from './locks/reader.ts';
import { toolFileTest, type Project } from './project.ts';

/**
 * A hash of all in the repository that a function is built from. A commit that changes it makes a release, so it holds
 * only what the project says, and nothing that a new Funcflow or chart would decide otherwise.
 */
export async function fingerprintOf(project: Project, locks: LockReader): Promise<string> {
  const { source, recipe } = project;
  const { workspace } = recipe;
  const pinned = recipe.detected.version?.inherited?.join() ?? '';
  if (!workspace) return hashOf([source.tree, pinned]);
  const isToolFile = toolFileTest(project);
  const files = [...source.files]
    .filter(([path]) => project.includes(path) && !isToolFile(path))
    .map(([path, { id, isLink, executable }]) => `${path}\0${id}\0${isLink}\0${executable}`);
  const { lock, facts } = workspace;
  const file = lock && source.files.get(lock.path);
  const graph = file && (await locks.graph(lock.format, file.id, () => source.read(lock.path)));
  // Every change to a lock file that cannot be understood is taken to matter.
  const locked = (graph && lockedFor(graph, lock)) ?? file?.id;
  return hashOf([files.sort(), locked, facts, pinned]);
}
