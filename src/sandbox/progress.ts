import { setTimeout as sleep } from 'node:timers/promises';

/** Stretches each of the sandbox's deadlines, for a slow or emulated host. */
export const SLOWNESS = Number(process.env.FUNCFLOW_SLOWNESS) || 1;

/** Runs a step, and reports its start and duration on stderr, which keeps stdout for results. */
export async function step<T>(title: string, work: () => Promise<T>): Promise<T> {
  const started = performance.now();
  console.error(`  … ${title}`);
  const result = await work();
  console.error(`  ✓ ${title} (${((performance.now() - started) / 1000).toFixed(1)} s)`);
  return result;
}

/** Repeats a probe until it stops throwing. */
export async function waitUntil<T>(what: string, probe: () => Promise<T> | T, seconds = 120): Promise<T> {
  const deadline = Date.now() + seconds * 1000 * SLOWNESS;
  for (;;) {
    try {
      return await probe();
    } catch (cause) {
      if (Date.now() > deadline) {
        throw new Error(`Waited ${seconds * SLOWNESS} s for ${what}: ${(cause as Error).message}`, { cause });
      }
      await sleep(100 * SLOWNESS);
    }
  }
}
