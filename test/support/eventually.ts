import { setTimeout as sleep } from 'node:timers/promises';

export interface Patience {
  timeout?: number;
  interval?: number;
}

/** Repeats a check until it neither throws nor returns `false`, and returns its result. Times are in milliseconds. */
export async function eventually<T>(check: () => T | Promise<T>, { timeout = 60_000, interval = 100 }: Patience = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    try {
      const result = await check();
      if (result === false) throw new Error(`Still false after ${timeout} ms: ${check}`);
      return result;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(interval);
    }
  }
}

/** Repeats a check for a while, and fails as soon as it throws or returns `false`. */
export async function consistently(check: () => unknown, { timeout = 2000, interval = 100 }: Patience = {}) {
  for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(interval)) {
    if ((await check()) === false) throw new Error(`No longer true: ${check}`);
  }
}
