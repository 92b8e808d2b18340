import { posix } from 'node:path';
import { terminal } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import { inMiB, limits } from '../support/limits.ts';

export interface SourceFile {
  /** Changes whenever the content does. */
  id: string;
  size: number;
  isLink: boolean;
  executable?: boolean;
}

export interface Entry {
  path: string;
  size: number;
  executable?: boolean;
  linkTarget?: string;
  content: AsyncIterable<unknown> | Buffer;
}

export type Visitor = (entry: Entry) => Promise<void>;

/** A function's files. Nothing is written to disk to read them, so no name or link can reach the operator's own. */
export interface Source {
  /** Changes whenever any file does. */
  tree: string;
  files: Map<string, SourceFile>;
  read(path: string): Promise<Buffer>;
  /** Visits the files, always in the same order. With `wanted`, it may pass over the others. */
  walk(visit: Visitor, wanted?: string[]): Promise<void>;
}

/** A file with no mode of its own is executable if it names its interpreter. */
export function isScript(content: Buffer): boolean {
  return content.toString('latin1', 0, 2) === '#!';
}

export function isSafePath(path: string): boolean {
  return path.split('/').every((part) => !['', '.', '..', '.git'].includes(part.toLowerCase()) && !part.includes('\0'));
}

export function sourceTooLarge(limit: string): Error {
  return terminal(
    'SourceTooLarge',
    `the source is over the limit of ${limit}; point source.git.path at a smaller folder`,
  );
}

export function checkSourceSize(files: Map<string, SourceFile>): void {
  if (files.size > limits.sourceFiles) throw sourceTooLarge(`${limits.sourceFiles} files`);
  if (files.values().reduce((total, { size }) => total + size, 0) > limits.sourceSize)
    throw sourceTooLarge(inMiB(limits.sourceSize));
}

export function inlineSource(inline: Record<string, string>): Source {
  const contents = new Map<string, Buffer>();
  for (const name of Object.keys(inline).sort()) {
    const path = name.replace(/^\.\//, '');
    if (!isSafePath(path) || path.length > 255) {
      throw terminal(
        'InvalidSource',
        `source.inline has the file name ${JSON.stringify(name)}; use a plain relative path such as lib/util.js`,
      );
    }
    contents.set(path, Buffer.from(inline[name] ?? ''));
  }
  for (const path of contents.keys()) {
    for (let folder = posix.dirname(path); folder !== '.'; folder = posix.dirname(folder)) {
      if (contents.has(folder))
        throw terminal('InvalidSource', `source.inline has "${folder}" as both a file and a folder; rename one`);
    }
  }
  if (contents.values().reduce((total, content) => total + content.length, 0) > limits.inlineSize) {
    throw terminal('SourceTooLarge', `source.inline is over the limit of ${inMiB(limits.inlineSize)}; move it to git`);
  }
  return {
    tree: hashOf(inline),
    files: new Map(
      contents
        .entries()
        .map(([path, content]) => [
          path,
          { id: hashOf(content.toString()), size: content.length, isLink: false, executable: isScript(content) },
        ]),
    ),
    read: (path) => Promise.resolve(contents.get(path) ?? Buffer.alloc(0)),
    async walk(visit) {
      for (const [path, content] of contents) {
        await visit({ path, size: content.length, executable: isScript(content), content });
      }
    },
  };
}
