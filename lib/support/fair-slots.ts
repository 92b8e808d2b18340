/**
 * Bounds work in all. A freed slot goes to the waiting tenant that holds the fewest, and among those to the one whose
 * last turn is longest ago. Spare slots are for tenants that hold none, so work that hangs starves nobody else.
 */
export class FairSlots {
  readonly #capacity: number;
  readonly #spare: number;
  readonly #holders: string[] = [];
  readonly #waiting: { tenant: string; admit: () => void }[] = [];
  /** Tenants in the order of their last turns, for as long as anyone waits. */
  readonly #turns = new Set<string>();

  constructor(capacity: number, spare = 0) {
    this.#capacity = capacity;
    this.#spare = spare;
  }

  get waiting(): number {
    return this.#waiting.length;
  }

  isFullFor(tenant: string): boolean {
    return this.#holders.length >= this.#capacity + (this.#holders.includes(tenant) ? 0 : this.#spare);
  }

  /** `started` is for work that is already under way: it is counted, and does not wait. */
  async run<T>(tenant: string, signal: AbortSignal, work: () => Promise<T>, started = false): Promise<T> {
    signal.throwIfAborted();
    if (started || !this.isFullFor(tenant)) this.#hold(tenant);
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
    const turns = [...this.#turns];
    const held = (tenant: string): number => this.#holders.filter((holder) => holder === tenant).length;
    const [next] = this.#waiting.toSorted(
      ({ tenant: a }, { tenant: b }) => held(a) - held(b) || turns.indexOf(a) - turns.indexOf(b),
    );
    if (!next || this.isFullFor(next.tenant)) return;
    next.admit();
    this.#admitNext();
  }
}
