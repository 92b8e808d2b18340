import { posix } from 'node:path';
import type { Remote } from '../git/access.ts';
import type { Git } from '../git/git.ts';
import type { TreeEntry } from '../git/trees.ts';
import { gitSource, listTree, readBlob } from './git-source.ts';
import { missingFolder, parentOf, type Snapshot } from './snapshot.ts';
import { isSafePath } from './source.ts';

export interface GitSnapshot extends Snapshot {
  /** Git's own hash of a folder. */
  treeOf(folder: string): Promise<string>;
}

export function gitSnapshot(git: Git, remote: Remote, commit: string): GitSnapshot {
  const listings = new Map<string, Promise<Map<string, TreeEntry>>>();

  async function folderId(folder: string): Promise<string | undefined> {
    if (!folder) return git.open(remote).rootOf(commit);
    const entry = (await listing(parentOf(folder))).get(posix.basename(folder));
    return entry?.type === 'tree' ? entry.id : undefined;
  }

  async function list(folder: string, depth: 'direct' | 'all'): Promise<TreeEntry[]> {
    const id = await folderId(folder);
    if (!id) return [];
    const entries = await (depth === 'all' ? listTree(git, remote, commit, id) : git.open(remote).tree(commit, id));
    return entries.filter(({ path }) => isSafePath(path));
  }

  function listing(folder: string): Promise<Map<string, TreeEntry>> {
    const found =
      listings.get(folder) ?? list(folder, 'direct').then((all) => new Map(all.map((one) => [one.path, one])));
    listings.set(folder, found);
    found.catch(() => listings.delete(folder));
    return found;
  }

  return {
    entries: async (folder) => new Map([...(await listing(folder))].filter(([, { type }]) => type === 'blob')),
    paths: async (folder) => (await list(folder, 'all')).filter(({ type }) => type === 'blob').map(({ path }) => path),
    async read(path) {
      const file = (await listing(parentOf(path))).get(posix.basename(path));
      return file ? readBlob(git, remote, commit, path, file) : Buffer.alloc(0);
    },
    source: (folder) => gitSource(git, remote, commit, folder),
    async treeOf(folder) {
      const id = await folderId(folder);
      if (!id) throw missingFolder(folder, `commit ${commit.slice(0, 7)}`);
      return id;
    },
  };
}
