// The files outside a function's folder that its packages need.
import { posix } from 'node:path';
import { isWithin, joinPaths } from '../../../source/snapshot.ts';
import type { Folder } from '../../files.ts';
import type { Imports } from './imports.ts';
import { isGoSource, type Sources } from './sources.ts';

/** Paths from the repository's root. */
export interface Needs {
  folders: string[];
  files: string[];
}

export interface Opened {
  /** From the repository's root. */
  path: string;
  isFolder: boolean;
  /** Where the program looks for it, relative to the function's folder, if that is not where it lies. */
  link?: string;
}

const MOST_PATTERNS = 200;
const NATIVE = /\.(c|cc|cpp|cxx|h|hh|hpp|m|s|S|syso)$/;
const WILDCARD = /[*?[\\]/;

/** The part of a pattern that has no wildcard. */
function fixedPart(pattern: string): string {
  const parts = pattern.split('/');
  const end = parts.findIndex((part) => WILDCARD.test(part));
  return joinPaths(...(end < 0 ? parts : parts.slice(0, end)));
}

async function kindOf(folder: Folder, path: string): Promise<'files' | 'folders' | undefined> {
  if (await folder.has(path)) return 'files';
  return (await folder.folder(path).paths()).length > 0 ? 'folders' : undefined;
}

async function addEmbedded(needs: Needs, folder: Folder, names: string[], pattern: string): Promise<void> {
  const ending = /^\*(\.[\w.]+)$/.exec(pattern)?.[1];
  const path = fixedPart(pattern);
  if (ending) for (const name of names.filter((one) => one.endsWith(ending))) needs.files.push(folder.pathOf(name));
  else {
    const kind = await kindOf(folder, path);
    if (kind) needs[kind].push(folder.pathOf(path));
  }
}

/** What the compiler reads of each package: its sources and what they embed. C code can include any file below it. */
export async function compiledFiles(sources: Sources, own: Folder, { packages }: Imports): Promise<Needs> {
  const needs: Needs = { folders: [], files: [] };
  for (const { folder, files } of packages.filter((one) => !isWithin(own.path, one.folder.path))) {
    const names = await sources.names(folder);
    const embeds = [...new Set(files.flatMap((file) => file.embeds))];
    const isNative = files.some(({ imports }) => imports.includes('C')) || names.some((name) => NATIVE.test(name));
    if (isNative || embeds.length > MOST_PATTERNS) needs.folders.push(folder.path);
    else {
      for (const name of names.filter(isGoSource)) needs.files.push(folder.pathOf(name));
      for (const pattern of embeds) await addEmbedded(needs, folder, names, pattern);
    }
  }
  return needs;
}

/**
 * Files elsewhere in the module that the code names by path. A program in cmd/ is usually run from its module's root,
 * so a path that is not in the function's folder is sought there too.
 */
export async function openedFiles(own: Folder, module: Folder, { packages }: Imports): Promise<Opened[]> {
  const named = new Set(packages.flatMap(({ files }) => files.flatMap(({ opens }) => opens.map(fixedPart))));
  const opened: Opened[] = [];
  for (const path of [...named].filter(Boolean).sort().slice(0, MOST_PATTERNS)) {
    const leadsUp = isWithin('..', path);
    const base = leadsUp ? own : module;
    const full = base.pathOf(path);
    if (isWithin(own.path, full) || isWithin(full, own.path) || opened.some((one) => isWithin(one.path, full)))
      continue;
    const kind = await kindOf(base, path);
    if (!kind || (!leadsUp && (await kindOf(own, path)))) continue;
    opened.push({ path: full, isFolder: kind === 'folders', link: leadsUp ? undefined : posix.normalize(path) });
  }
  return opened;
}
