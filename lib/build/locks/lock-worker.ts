import { parentPort, workerData } from 'node:worker_threads';
import type { LockFormat, LockGraph } from './lock.ts';

// Loading every parser would take longer than reading most lock files.
const READERS: Record<LockFormat, () => Promise<(text: string) => LockGraph>> = {
  npm: async () => (await import('./npm.ts')).readNpmLock,
  pnpm: async () => (await import('./pnpm.ts')).readPnpmLock,
  yarn: async () => (await import('./yarn.ts')).readYarnLock,
  bun: async () => (await import('./bun.ts')).readBunLock,
  uv: async () => (await import('./uv.ts')).readUvLock,
  cargo: async () => (await import('./cargo.ts')).readCargoLock,
};

const { format, bytes } = workerData as { format: LockFormat; bytes: Uint8Array };
const read = await READERS[format]();
parentPort?.postMessage(read(new TextDecoder().decode(bytes)));
