// Narrows a build context to what the Dockerfile takes from it.
import { joinPaths, parentOf } from '../../../source/snapshot.ts';
import { withinDeadline } from '../../../support/deadline.ts';
import type { Folder } from '../../files.ts';
import { covers, ignoreTest, patternOf, type Pattern } from './patterns.ts';

/** Paths are relative to the context. */
export interface Taken {
  folders: string[];
  files: string[];
  /** Folders that the build sees although every file in them is ignored. */
  emptied: string[];
}

const WHOLE: Taken = { folders: [''], files: [], emptied: [] };
/** Each single file costs a listing of its folder. */
const MOST_PIECES = 5000;

/** The folders above a path, outermost first, starting with the context itself. */
function foldersAbove(path: string): string[] {
  return path.split('/').map((_, index, parts) => parts.slice(0, index).join('/'));
}

function narrow(paths: string[], patterns: Pattern[], ignoreFile: string): Taken & { named: string[] } {
  const isIgnored = ignoreTest(ignoreFile);
  const [taken, named, mixed, emptied] = [[] as string[], [] as string[], new Set<string>(), new Set<string>()];
  for (const path of paths) {
    const parts = path.split('/');
    const isCovered = patterns.some((pattern) => covers(pattern, parts));
    // Named itself, or standing where a pattern has a folder.
    if (patterns.some((one) => one.length >= parts.length && covers(one.slice(0, parts.length), parts)))
      named.push(path);
    if (isCovered && !isIgnored(parts)) taken.push(path);
    else for (const folder of foldersAbove(path)) mixed.add(folder);
  }
  const filled = new Set(taken.flatMap(foldersAbove));
  for (const folder of mixed) {
    const parts = folder.split('/');
    if (folder && !filled.has(folder) && patterns.some((one) => covers(one, parts)) && !isIgnored(parts))
      emptied.add(folder);
  }
  const whole = (path: string): string | undefined => foldersAbove(path).find((folder) => !mixed.has(folder));
  return {
    folders: [...new Set(taken.flatMap((path) => whole(path) ?? []))],
    files: taken.filter((path) => mixed.has(parentOf(path))),
    emptied: [...emptied].sort(),
    named,
  };
}

/** Takes the whole context wherever a link or a submodule could lead to more than the listing shows. */
export async function takenFrom(
  context: Folder,
  paths: string[],
  sources: string[] | undefined,
  ignoreFile = '',
): Promise<Taken> {
  if (await context.upwards().at(-1)?.has('.gitmodules')) return WHOLE;
  const patterns = [...new Set((sources ?? ['']).map((source) => joinPaths(source)))].map(patternOf);
  const found = withinDeadline(() => narrow(paths, patterns, ignoreFile));
  if (!found) return WHOLE;
  const { named, ...taken } = found;
  if (named.length + taken.folders.length + taken.files.length + taken.emptied.length > MOST_PIECES) return WHOLE;
  for (const path of named) if (!(await context.has(path))) return WHOLE;
  return taken;
}
