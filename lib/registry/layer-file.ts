// Writes a layer to the work disk, and works out its digests on the way.
import { createHash, type Hash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { PassThrough, Transform, Writable, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { terminal } from '../support/errors.ts';
import { inMiB, limits } from '../support/limits.ts';
import type { Layer } from './image.ts';

/** With the default buffer, each 64 KiB waits for a turn of a busy event loop. */
const BUFFER = 256 * 1024;

export function checkLayerSize(size: number): void {
  if (size > limits.layerSize)
    throw terminal('ImageTooLarge', `the build made a layer over the limit of ${inMiB(limits.layerSize)}; ship less`);
}

const TAR_BLOCK = 512;
const ELF = Buffer.from('\x7fELF');

class Meter extends Transform {
  size = 0;
  /** For a tar, in which each file starts at a block: whether none is a native program or library. */
  isPortable = true;
  readonly #hash: Hash = createHash('sha256');

  constructor() {
    super({ highWaterMark: BUFFER });
  }

  override _transform(chunk: Buffer, _encoding: string, done: (error?: Error | null, chunk?: Buffer) => void): void {
    for (let at = (TAR_BLOCK - (this.size % TAR_BLOCK)) % TAR_BLOCK; at < chunk.length; at += TAR_BLOCK)
      if (chunk[at] === ELF[0] && ELF.indexOf(chunk.subarray(at, at + ELF.length)) === 0) this.isPortable = false;
    try {
      checkLayerSize((this.size += chunk.length));
    } catch (error) {
      return done(error as Error);
    }
    this.#hash.update(chunk);
    done(null, chunk);
  }

  digest(): string {
    return `sha256:${this.#hash.digest('hex')}`;
  }
}

export async function compressLayer(tar: Readable, file: string, signal: AbortSignal): Promise<Layer> {
  const [plain, compressed] = [new Meter(), new Meter()];
  const output = createWriteStream(file, { highWaterMark: BUFFER });
  await pipeline(tar, plain, createGzip({ level: 1, chunkSize: 64 * 1024 }), compressed, output, { signal });
  return { digest: compressed.digest(), size: compressed.size, diffId: plain.digest(), isPortable: plain.isPortable };
}

/** A build chose these bytes, and the nodes will have to expand them, so both sizes count against the limit. */
export async function saveLayer(gzipped: AsyncIterable<Buffer>, file: string): Promise<Layer> {
  const [plain, compressed, fork] = [new Meter(), new Meter(), new PassThrough({ highWaterMark: BUFFER })];
  const discard = new Writable({ write: (_chunk, _encoding, done) => done() });
  await Promise.all([
    pipeline(gzipped, compressed, fork, createWriteStream(file, { highWaterMark: BUFFER })),
    pipeline(fork, createGunzip({ chunkSize: BUFFER }), plain, discard),
  ]);
  return { digest: compressed.digest(), size: compressed.size, diffId: plain.digest(), isPortable: plain.isPortable };
}
