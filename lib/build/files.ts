// What runtimes read a project through.
import { posix } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isWithin, joinPaths, parentOf, type Snapshot } from '../source/snapshot.ts';
import type { Source, SourceFile } from '../source/source.ts';
import { terminal } from '../support/errors.ts';
import { inMiB, limits } from '../support/limits.ts';

/** The function's own files, without those that .funcignore excludes. Links count as missing. */
export interface Files {
  paths: string[];
  has(path: string): boolean;
  size(path: string): number;
  /** The first of these that exists. */
  first(...paths: string[]): string | undefined;
  /** With `\n` line ends, whatever its editor saved. */
  text(path: string): Promise<string | undefined>;
  bytes(path: string): Promise<Buffer>;
}

async function textOf(
  path: string,
  file: SourceFile | undefined,
  read: () => Promise<Buffer>,
): Promise<string | undefined> {
  if (!file || file.isLink) return undefined;
  if (file.size > limits.manifestSize) {
    const limit = inMiB(limits.manifestSize);
    throw terminal(
      'SourceTooLarge',
      `${path} is over the limit of ${limit} for a file that Funcflow reads; shorten it`,
    );
  }
  return decodeText(await read());
}

export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n');
}

export function filesOf(source: Source, includes: (path: string) => boolean = () => true): Files {
  const has = (path: string): boolean => source.files.get(path)?.isLink === false && includes(path);
  return {
    paths: [...source.files.keys()].filter(includes),
    has,
    size: (path) => source.files.get(path)?.size ?? 0,
    first: (...paths) => paths.find(has),
    text: (path) => textOf(path, has(path) ? source.files.get(path) : undefined, () => source.read(path)),
    bytes: (path) => source.read(path),
  };
}

/** Any folder of the repository. Paths are relative to it, and may lead up. Nothing exists above the root. */
export class Folder {
  /** From the repository's root, which is `''`. */
  readonly path: string;
  readonly #snapshot: Snapshot;

  constructor(snapshot: Snapshot, path: string) {
    this.#snapshot = snapshot;
    this.path = path;
  }

  folder(path: string): Folder {
    return new Folder(this.#snapshot, this.pathOf(path));
  }

  /** This folder, then each one above it. */
  upwards(): Folder[] {
    return this.path ? [this, ...this.folder('..').upwards()] : [this];
  }

  /** A path from the repository's root, as messages give it. */
  pathOf(path: string): string {
    return joinPaths(this.path, path);
  }

  /** The way from here to another folder. */
  relative({ path }: Folder): string {
    return posix.relative(`/${this.path}`, `/${path}`);
  }

  async file(path: string): Promise<SourceFile | undefined> {
    const full = this.pathOf(path);
    const file = isOutside(full) ? undefined : (await this.#snapshot.entries(parentOf(full))).get(posix.basename(full));
    return file?.isLink ? undefined : file;
  }

  async has(path: string): Promise<boolean> {
    return (await this.file(path)) !== undefined;
  }

  async text(path: string): Promise<string | undefined> {
    return textOf(this.pathOf(path), await this.file(path), () => this.bytes(path));
  }

  bytes(path: string): Promise<Buffer> {
    return this.#snapshot.read(this.pathOf(path));
  }

  /** The files directly in it. */
  async names(): Promise<string[]> {
    return isOutside(this.path) ? [] : [...(await this.#snapshot.entries(this.path)).keys()];
  }

  /** Every file below it. In a large repository that is slow, so ask only once a workspace is known to be there. */
  async paths(): Promise<string[]> {
    return isOutside(this.path) ? [] : this.#snapshot.paths(this.path);
  }

  /** The nearest folder that holds all of these, which must be in the repository. */
  static around(first: Folder, others: Folder[]): Folder {
    const stray = others.find(({ path }) => isOutside(path));
    if (stray)
      throw terminal(
        'InvalidSource',
        `the project depends on "${stray.path}", which is outside the repository; commit it, or depend on a published version`,
      );
    return first.upwards().find(({ path }) => others.every((other) => isWithin(path, other.path))) ?? first;
  }
}

function isOutside(path: string): boolean {
  return isWithin('..', path);
}
