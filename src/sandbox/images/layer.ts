import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, open, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { cachePath, fingerprint } from '../../bootstrap/toolchain.js';
import { step } from '../progress.ts';

export interface LayerRecipe {
  name: string;
  /** All that decides the content. The layer is built again when this changes. */
  inputs: unknown;
  /** Bases are compressed like public ones. What only the kubelet reads is not, which is quicker both ways. */
  compress: boolean;
  /** Writes the archive `tar`, and may use the empty folder `work`. */
  build: (tar: string, work: string) => Promise<unknown>;
}

export interface Layer {
  file: string;
  diffId: string;
  descriptor: { mediaType: string; digest: string; size: number };
}

const pending = new Map<string, Promise<Layer>>();

/** Returns a layer from the cache, and builds it first if need be. Images that share a recipe share one build. */
export function ensureLayer(recipe: LayerRecipe, cache = cachePath('layers')): Promise<Layer> {
  const dir = join(cache, `${recipe.name}-${fingerprint([recipe.inputs, recipe.compress])}`);
  const layer = pending.get(dir) ?? loadLayer(recipe, dir).finally(() => pending.delete(dir));
  pending.set(dir, layer);
  return layer;
}

async function loadLayer(recipe: LayerRecipe, dir: string): Promise<Layer> {
  if (!existsSync(dir)) await buildOnce(recipe, dir);
  const facts = JSON.parse(await readFile(join(dir, 'layer.json'), 'utf8')) as Omit<Layer, 'file'>;
  return { ...facts, file: join(dir, 'blob') };
}

/** Waits for any other process that builds the same layer. The lock lasts while the file is open. */
async function buildOnce(recipe: LayerRecipe, dir: string): Promise<void> {
  const locks = cachePath('locks');
  for (const folder of [locks, dirname(dir)]) await mkdir(folder, { recursive: true });
  const lock = await open(join(locks, recipe.name), 'w');
  try {
    await once(spawn('flock', ['0'], { stdio: [lock.fd, 'ignore', 'inherit'] }), 'exit');
    if (!existsSync(dir)) await step(`Building the ${recipe.name} layer`, () => buildLayer(recipe, dir));
  } finally {
    await lock.close();
  }
}

async function buildLayer({ build, compress }: LayerRecipe, dir: string): Promise<void> {
  const scratch = await mkdtemp(`${dir}.building-`);
  const [tar, work, result] = [join(scratch, 'layer.tar'), join(scratch, 'work'), join(scratch, 'result')];
  const blob = join(result, 'blob');
  try {
    await Promise.all([mkdir(work), mkdir(result)]);
    await build(tar, work);
    const diffId = await digestOf(tar);
    if (compress) await pipeline(readLarge(tar), createGzip({ level: 1, chunkSize: 1 << 20 }), createWriteStream(blob));
    else await rename(tar, blob);
    const descriptor = {
      mediaType: `application/vnd.oci.image.layer.v1.tar${compress ? '+gzip' : ''}`,
      digest: compress ? await digestOf(blob) : diffId,
      size: (await stat(blob)).size,
    };
    await writeFile(join(result, 'layer.json'), JSON.stringify({ diffId, descriptor }));
    await rename(result, dir);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function readLarge(file: string): NodeJS.ReadableStream {
  return createReadStream(file, { highWaterMark: 1 << 20 });
}

export async function digestOf(file: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of readLarge(file)) hash.update(chunk);
  return `sha256:${hash.digest('hex')}`;
}
