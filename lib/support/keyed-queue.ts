/**
 * Runs a handler for keys. A key waits at most once, never runs twice at a time, and is retried with backoff. The
 * namespaces that keys start with take turns.
 */
export class KeyedQueue {
  readonly #handle: (key: string) => Promise<void>;
  readonly #onError: (key: string, error: unknown) => void;
  readonly #concurrency: number;
  /** By namespace, the next to have a turn first. */
  readonly #waiting = new Map<string, Set<string>>();
  readonly #running = new Set<string>();
  readonly #failures = new Map<string, number>();
  readonly #backingOff = new Set<string>();
  readonly #timers = new Map<string, { timer: NodeJS.Timeout; due: number }>();

  constructor(
    concurrency: number,
    handle: (key: string) => Promise<void>,
    onError: (key: string, error: unknown) => void,
  ) {
    this.#concurrency = concurrency;
    this.#handle = handle;
    this.#onError = onError;
  }

  get depth(): number {
    return this.#waiting.values().reduce((sum, keys) => sum + keys.size, 0);
  }

  add(key: string): void {
    const [namespace = ''] = key.split('/', 1);
    this.#waiting.set(namespace, (this.#waiting.get(namespace) ?? new Set<string>()).add(key));
    // Changes come in bursts, and one look serves all of a burst.
    setImmediate(() => this.#fill());
  }

  /** Adds the key within that many milliseconds, and only once if it is asked for again before then. */
  addAfter(key: string, milliseconds: number): void {
    const due = Date.now() + milliseconds;
    const earlier = this.#timers.get(key);
    if (earlier && earlier.due <= due) return;
    clearTimeout(earlier?.timer);
    const timer = setTimeout(() => this.#timers.delete(key) && this.add(key), milliseconds).unref();
    this.#timers.set(key, { timer, due });
  }

  #fill(): void {
    // A namespace that goes to the back is met again by this loop.
    for (const [namespace, keys] of this.#waiting) {
      if (this.#running.size >= this.#concurrency) return;
      const key = keys.values().find((one) => !this.#running.has(one) && !this.#backingOff.has(one));
      if (key === undefined) continue;
      keys.delete(key);
      this.#waiting.delete(namespace);
      if (keys.size > 0) this.#waiting.set(namespace, keys);
      void this.#run(key);
    }
  }

  async #run(key: string): Promise<void> {
    this.#running.add(key);
    try {
      await this.#handle(key);
      this.#failures.delete(key);
    } catch (error) {
      this.#onError(key, error);
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      this.#backingOff.add(key);
      setTimeout(() => this.#backingOff.delete(key) && this.add(key), Math.min(100 * 2 ** failures, 5000)).unref();
    }
    this.#running.delete(key);
    this.#fill();
  }
}
