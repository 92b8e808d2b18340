// Packs files so that a change to one changes few bytes of the upload.
import { hash } from 'node:crypto';
import { lstat, readFile, readlink } from 'node:fs/promises';
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { createGzip } from 'node:zlib';
import { tarOf } from '../../../lib/build/archive.ts';
import { uploadTooLarge } from '../../../lib/source/upload.ts';
import { hashOf } from '../../../lib/support/hash.ts';
import { limits } from '../../../lib/support/limits.ts';

/** A Secret holds 1 MiB. */
const PIECE_BYTES = 1000 * 1024;
/** What an archive of small files has on average. A larger file has one to itself. */
const ARCHIVE_BYTES = 512 * 1024;

interface LocalFile {
  path: string;
  stats: Stats;
}

function spread(files: LocalFile[]): LocalFile[][] {
  const small = files.filter(({ stats }) => stats.size <= ARCHIVE_BYTES);
  const bytes = small.reduce((sum, { stats }) => sum + stats.size, 0);
  // A power of two seldom changes, and a change packs every small file again.
  const count = 2 ** Math.ceil(Math.log2(Math.max(1, bytes / ARCHIVE_BYTES)));
  const placeOf = ({ path, stats }: LocalFile): string =>
    stats.size > ARCHIVE_BYTES ? `/${path}` : String(hash('sha256', path, 'buffer').readUInt16BE() % count);
  return [...Map.groupBy(files, placeOf).values()];
}

async function pack(top: string, files: LocalFile[]): Promise<Buffer[]> {
  const tar = tarOf([
    async (visit) => {
      for (const { path, stats } of files) {
        const linkTarget = stats.isSymbolicLink() ? await readlink(join(top, path)) : undefined;
        const content = linkTarget ? Buffer.alloc(0) : await readFile(join(top, path));
        await visit({ path, size: content.length, executable: Boolean(stats.mode & 0o100), linkTarget, content });
      }
    },
  ]);
  const bytes = await buffer(tar.compose(createGzip()) as AsyncIterable<Buffer>);
  const count = Math.ceil(bytes.length / PIECE_BYTES);
  return Array.from({ length: count }, (_, index) => bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES));
}

/** It keeps the last archives, so that a watch packs only those that a save has changed. */
export class Packer {
  #last = new Map<string, Buffer[]>();

  /** Each archive, in pieces. */
  async archives(top: string, paths: string[]): Promise<Buffer[][]> {
    const files = await Promise.all(paths.map(async (path) => ({ path, stats: await lstat(join(top, path)) })));
    if (files.reduce((sum, { stats }) => sum + stats.size, 0) > limits.uploadSize) throw uploadTooLarge();
    const packed = new Map<string, Buffer[]>();
    for (const group of spread(files)) {
      const key = hashOf([top, group.map(({ path, stats }) => [path, stats.size, stats.ctimeMs])]);
      packed.set(key, this.#last.get(key) ?? (await pack(top, group)));
    }
    this.#last = packed;
    return [...packed.values()];
  }
}
