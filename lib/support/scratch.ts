import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Lends a private folder on the work disk for the length of one piece of work. */
export async function withScratch<T>(workDir: string, work: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(workDir, 'scratch-'));
  try {
    return await work(dir);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
