/** Bounds work in all. A freed slot goes to the waiting tenant that holds the fewest, so none can starve another. */
export class FairSlots {
  readonly #capacity: number;
  readonly #holders: string[] = [];
  readonly #waiting: { tenant: string; admit: () => void }[] = [];

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  /** `started` is for work that is already under way: it is counted, and does not wait. */
  async run<T>(tenant: string, signal: AbortSignal, work: () => Promise<T>, started = false): Promise<T> {
    signal.throwIfAborted();
    if (started || this.#holders.length < this.#capacity) this.#holders.push(tenant);
    else await this.#queue(tenant, signal);
    try {
      return await work();
    } finally {
      this.#holders.splice(this.#holders.indexOf(tenant), 1);
      this.#admitNext(tenant);
    }
  }

  #queue(tenant: string, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.splice(this.#waiting.indexOf(entry), 1);
        signal.removeEventListener('abort', abort);
      };
      const abort = (): void => {
        leave();
        reject(signal.reason as Error);
      };
      const admit = (): void => {
        leave();
        this.#holders.push(tenant);
        resolve();
      };
      const entry = { tenant, admit };
      this.#waiting.push(entry);
      signal.addEventListener('abort', abort);
    });
  }

  #admitNext(justServed: string): void {
    if (this.#holders.length >= this.#capacity) return;
    const load = ({ tenant }: { tenant: string }): number =>
      this.#holders.filter((holder) => holder === tenant).length + (tenant === justServed ? 0.5 : 0);
    this.#waiting.toSorted((a, b) => load(a) - load(b))[0]?.admit();
  }
}
