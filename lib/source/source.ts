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

export interface MemoryFile extends SourceFile {
  content: Buffer;
}

/** A source whose files are all in memory. `field` is where they come from, for messages. */
export function memorySource(field: string, tree: string, files: Map<string, MemoryFile>): Source {
  for (const path of files.keys()) {
    if (!isSafePath(path))
      throw terminal(
        'InvalidSource',
        `${field} has the file name ${JSON.stringify(path)}; use a plain relative path such as lib/util.js`,
      );
    for (let folder = posix.dirname(path); folder !== '.'; folder = posix.dirname(folder)) {
      if (files.has(folder))
        throw terminal('InvalidSource', `${field} has "${folder}" as both a file and a folder; rename one`);
    }
  }
  return {
    tree,
    files,
    read: (path) => Promise.resolve(files.get(path)?.content ?? Buffer.alloc(0)),
    async walk(visit) {
      for (const [path, { size, executable, isLink, content }] of files)
        await visit({ path, size, executable, linkTarget: isLink ? content.toString() : undefined, content });
    },
  };
}

export function inlineSource(inline: Record<string, string>): Source {
  const files = new Map<string, MemoryFile>();
  for (const name of Object.keys(inline).sort()) {
    if (name.length > 255)
      throw terminal('InvalidSource', `source.inline has the file name ${JSON.stringify(name)}; use a shorter one`);
    const content = Buffer.from(inline[name] ?? '');
    const file = { id: hashOf(content.toString()), size: content.length, isLink: false, executable: isScript(content) };
    files.set(name.replace(/^\.\//, ''), { ...file, content });
  }
  const source = memorySource('source.inline', hashOf(inline), files);
  if (files.values().reduce((total, { size }) => total + size, 0) > limits.inlineSize)
    throw terminal('SourceTooLarge', `source.inline is over the limit of ${inMiB(limits.inlineSize)}; move it to git`);
  return source;
}
