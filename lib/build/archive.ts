import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { pack, type Header } from 'tar-stream';
import { APP_USER } from '../kube/pods.ts';
import type { Visitor } from '../source/source.ts';
import type { Project } from './project.ts';

/** Up to this many bytes, a pipeline of its own would cost more than the copying. */
const SMALL_FILE = 256 * 1024;

export type Contents = (visit: Visitor) => Promise<void>;

export function textFiles(prefix: string, files: Record<string, string | Buffer>): Contents {
  return async (visit) => {
    for (const [path, text] of Object.entries(files)) {
      const content = Buffer.from(text);
      await visit({
        path: prefix + path,
        size: content.length,
        executable: content.subarray(0, 2).toString() === '#!',
        content,
      });
    }
  };
}

/** The source, and what its runtime adds to it. */
export function projectFiles(prefix: string, project: Project, which: 'includes' | 'ships'): Contents {
  return async (visit) => {
    await project.source.walk(async (entry) => {
      if (project[which](entry.path)) await visit({ ...entry, path: prefix + entry.path });
    });
    await textFiles(prefix, project.generated)(visit);
  };
}

/**
 * Streams a tar whose bytes depend only on the files' names, contents and executable bits.
 * `withFolders` adds an entry for each folder of /app, so that the app's user owns it.
 */
export function tarOf(contents: Contents[], withFolders: boolean): Readable {
  const tar = pack();
  const folders = new Set(['.']);
  const common = { mtime: new Date(0), uid: APP_USER, gid: APP_USER };
  const add = (header: Partial<Header> & { name: string }, content: Buffer | string = ''): Promise<void> =>
    new Promise((resolve, reject) =>
      tar.entry({ ...common, ...header }, content, (error) => (error ? reject(error) : resolve())),
    );

  async function addFolder(name: string): Promise<void> {
    if (folders.has(name)) return;
    await addFolder(posix.dirname(name));
    folders.add(name);
    await add({ name: `${name}/`, type: 'directory', mode: 0o755 });
  }

  const visit: Visitor = async ({ path: name, size, executable, linkTarget, content }) => {
    if (withFolders && name.startsWith('app/')) await addFolder(posix.dirname(name));
    const mode = executable ? 0o755 : 0o644;
    if (name.startsWith('etc/') && Buffer.isBuffer(content)) return add({ name, mode, uid: 0, gid: 0 }, content);
    if (linkTarget) await add({ name, type: 'symlink', linkname: linkTarget, mode: 0o777 });
    else if (Buffer.isBuffer(content)) await add({ name, mode }, content);
    else if (size <= SMALL_FILE) await add({ name, mode }, Buffer.concat((await Array.fromAsync(content)) as Buffer[]));
    else await pipeline(content, tar.entry({ ...common, name, mode, size }));
  };

  async function write(): Promise<void> {
    for (const files of contents) await files(visit);
    tar.finalize();
  }
  write().catch((error: Error) => tar.destroy(error));
  return Readable.from(tar, { objectMode: false });
}
