import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Shares a lookup among all who ask before it starts. Nobody joins one that is under way, so an answer is never
 * older than its question, and a thousand callers cost two lookups.
 */
export class Batcher<T> {
  readonly #running = new Map<string, Promise<unknown>>();
  readonly #next = new Map<string, Promise<T>>();
  readonly #pause: number;

  /** The same lookup is not repeated within `pause` milliseconds, so that a steady stream of callers shares too. */
  constructor(pause = 0) {
    this.#pause = pause;
  }

  run(key: string, lookup: () => Promise<T>): Promise<T> {
    const joined = this.#next.get(key);
    if (joined) return joined;
    const result = (this.#running.get(key) ?? new Promise(setImmediate)).then(() => {
      this.#next.delete(key);
      return lookup();
    });
    const settled: Promise<unknown> = result
      .catch(() => undefined)
      .then(() => sleep(this.#pause))
      .then(() => this.#running.get(key) === settled && this.#running.delete(key));
    this.#next.set(key, result);
    this.#running.set(key, settled);
    return result;
  }
}

/** Stops waiting, without stopping work that others share. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
