import { createReadStream } from 'node:fs';
import { lstat, readFile, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { globby } from 'globby';
import { hashOf } from '../support/hash.ts';
import type { Snapshot } from './snapshot.ts';
import { checkSourceSize, type SourceFile } from './source.ts';

const NEVER_COMMITTED = ['**/.git', '**/node_modules', '**/.venv', '**/__pycache__'];

/** A working folder, as it would be committed. */
export function localSnapshot(root: string): Snapshot {
  async function list(folder: string, pattern: string): Promise<Map<string, SourceFile>> {
    const cwd = join(root, folder);
    // Ignore files are sought in the whole tree below, which a single folder's listing should not wait for.
    const ignoring = pattern === '*' ? { ignoreFiles: '.gitignore' } : { gitignore: true };
    const options = { cwd, dot: true, onlyFiles: false, followSymbolicLinks: false, expandDirectories: false };
    const files = new Map<string, SourceFile>();
    for (const path of (await globby(pattern, { ...options, ...ignoring, ignore: NEVER_COMMITTED })).sort()) {
      const stats = await lstat(join(cwd, path));
      const { size, mtimeMs, mode } = stats;
      const isLink = stats.isSymbolicLink();
      if (isLink || stats.isFile())
        files.set(path, { id: `${size}-${mtimeMs}`, size, isLink, executable: !!(mode & 0o100) });
    }
    return files;
  }

  const listings = new Map<string, Promise<Map<string, SourceFile>>>();
  return {
    entries(folder) {
      const found = listings.get(folder) ?? list(folder, '*');
      listings.set(folder, found);
      return found;
    },
    paths: async (folder) => [...(await list(folder, '**')).keys()],
    read: (path) => readFile(join(root, path)),
    async source(folder) {
      const files = await list(folder, '**');
      checkSourceSize(files);
      return {
        tree: hashOf([...files]),
        files,
        read: (path) => readFile(join(root, folder, path)),
        async walk(visit) {
          for (const [path, { size, isLink, executable }] of files) {
            const file = join(root, folder, path);
            if (isLink) await visit({ path, size: 0, linkTarget: await readlink(file), content: Buffer.alloc(0) });
            else await visit({ path, size, executable, content: createReadStream(file) });
          }
        },
      };
    },
  };
}
