import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { pack, type Header } from 'tar-stream';
import { APP_USER } from '../kube/pods.ts';
import { isScript, type Entry, type Visitor } from '../source/source.ts';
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
        executable: isScript(content),
        content,
      });
    }
  };
}

/** Some of the files that `fileVersions` names. */
export function projectFiles(prefix: string, { source, generated }: Project, paths: string[]): Contents {
  const fromSource = new Set(paths.filter((path) => !Object.hasOwn(generated, path)));
  const added = paths.filter((path) => !fromSource.has(path)).map((path) => [path, generated[path] ?? ''] as const);
  return async (visit) => {
    const take: Visitor = async (entry) => {
      if (fromSource.has(entry.path)) await visit({ ...entry, path: prefix + entry.path });
    };
    if (fromSource.size > 0) await source.walk(take, [...fromSource]);
    await textFiles(prefix, Object.fromEntries(added))(visit);
  };
}

/** Streams a tar whose bytes depend only on the files' names, contents and executable bits. */
export class Tar {
  readonly #pack = pack();
  readonly #folders = new Set(['.']);
  readonly stream = Readable.from(this.#pack, { objectMode: false });

  async add({ path: name, size, executable, linkTarget, content }: Entry): Promise<void> {
    // Each folder of /app has an entry, so that the app's user owns it.
    if (name.startsWith('app/')) await this.#addFolder(posix.dirname(name));
    const header = { name, mode: executable ? 0o755 : 0o644, ...(name.startsWith('etc/') && { uid: 0, gid: 0 }) };
    if (linkTarget) await this.#write({ name, type: 'symlink', linkname: linkTarget, mode: 0o777 });
    else await this.addAs(header, { size, content });
  }

  /** Adds one entry, just as the header says. */
  async addAs(
    header: Partial<Header> & { name: string },
    { size, content }: Pick<Entry, 'size' | 'content'>,
  ): Promise<void> {
    if (Buffer.isBuffer(content)) await this.#write(header, content);
    else if (size <= SMALL_FILE) await this.#write(header, Buffer.concat((await Array.fromAsync(content)) as Buffer[]));
    else await pipeline(content, this.#pack.entry(withDefaults({ ...header, size })));
  }

  /** Ends the tar when `write` does, or with its error. */
  fillWith(write: () => Promise<void>): void {
    write().then(
      () => this.end(),
      (error: Error) => this.end(error),
    );
  }

  end(error?: Error): void {
    if (error) this.#pack.destroy(error);
    else this.#pack.finalize();
  }

  async #addFolder(name: string): Promise<void> {
    if (this.#folders.has(name)) return;
    await this.#addFolder(posix.dirname(name));
    this.#folders.add(name);
    await this.#write({ name: `${name}/`, type: 'directory', mode: 0o755 });
  }

  #write(header: Partial<Header> & { name: string }, content: Buffer | string = ''): Promise<void> {
    return new Promise((resolve, reject) =>
      this.#pack.entry(withDefaults(header), content, (error) => (error ? reject(error) : resolve())),
    );
  }
}

function withDefaults<T extends object>(header: T): T & Partial<Header> {
  return { mtime: new Date(0), uid: APP_USER, gid: APP_USER, ...header };
}

export function tarOf(contents: Contents[]): Readable {
  const tar = new Tar();
  tar.fillWith(async () => {
    for (const files of contents) await files((entry) => tar.add(entry));
  });
  return tar.stream;
}
