import { parentPort, workerData } from 'node:worker_threads';
import { readBunLock } from './bun.ts';
import { readCargoLock } from './cargo.ts';
import type { LockFormat, LockGraph } from './lock.ts';
import { readNpmLock } from './npm.ts';
import { readPnpmLock } from './pnpm.ts';
import { readUvLock } from './uv.ts';
import { readYarnLock } from './yarn.ts';

const READERS: Record<LockFormat, (text: string) => LockGraph> = {
  npm: readNpmLock,
  pnpm: readPnpmLock,
  yarn: readYarnLock,
  bun: readBunLock,
  uv: readUvLock,
  cargo: readCargoLock,
};

const { format, bytes } = workerData as { format: LockFormat; bytes: Uint8Array };
parentPort?.postMessage(READERS[format](new TextDecoder().decode(bytes)));
