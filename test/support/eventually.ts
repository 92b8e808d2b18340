import { setTimeout as sleep } from 'node:timers/promises';

export interface Patience {
  timeout?: number;
  interval?: number;
}

/** Repeats a check until it neither throws nor returns `false`, and returns its result. Times are in milliseconds. */
export async function eventually<T>(check: () => T | Promise<T>, { timeout = 60_000, interval }: Patience = {}) {
  const started = Date.now();
  const deadline = started + timeout;
  for (;;) {
    try {
      const result = await check();
      if (result === false) throw new Error(`Still false after ${timeout} ms: ${check}`);
      return result;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      // Many tests wait at once, and asking often would take the cores from what they wait for.
      await sleep(interval ?? Math.min(100 + (Date.now() - started) / 10, 500));
    }
  }
}

/** Repeats a check for a while, and fails as soon as it throws or returns `false`. */
export async function consistently(check: () => unknown, { timeout = 2000, interval = 100 }: Patience = {}) {
  for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(interval)) {
    if ((await check()) === false) throw new Error(`No longer true: ${check}`);
  }
}
