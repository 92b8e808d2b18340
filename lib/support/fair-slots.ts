/**
 * Bounds work in all. A freed slot goes to the waiting tenant that holds the fewest, and among those to the one whose
 * last turn is longest ago, so none can starve another.
 */
export class FairSlots {
  readonly #capacity: number;
  readonly #holders: string[] = [];
  readonly #waiting: { tenant: string; admit: () => void }[] = [];
  /** Tenants in the order of their last turns, for as long as anyone waits. */
  readonly #turns = new Set<string>();

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  get full(): boolean {
    return this.#holders.length >= this.#capacity;
  }

  /** `started` is for work that is already under way: it is counted, and does not wait. */
  async run<T>(tenant: string, signal: AbortSignal, work: () => Promise<T>, started = false): Promise<T> {
    signal.throwIfAborted();
    if (started || !this.full) this.#hold(tenant);
    else await this.#queue(tenant, signal);
    try {
      return await work();
    } finally {
      this.#holders.splice(this.#holders.indexOf(tenant), 1);
      this.#admitNext();
    }
  }

  #hold(tenant: string): void {
    this.#holders.push(tenant);
    this.#turns.delete(tenant);
    this.#turns.add(tenant);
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
        this.#hold(tenant);
        resolve();
      };
      const entry = { tenant, admit };
      this.#waiting.push(entry);
      signal.addEventListener('abort', abort);
    });
  }

  #admitNext(): void {
    if (this.#waiting.length === 0) this.#turns.clear();
    if (this.full) return;
    const turns = [...this.#turns];
    const held = (tenant: string): number => this.#holders.filter((holder) => holder === tenant).length;
    const [next] = this.#waiting.toSorted(
      ({ tenant: a }, { tenant: b }) => held(a) - held(b) || turns.indexOf(a) - turns.indexOf(b),
    );
    next?.admit();
  }
}
