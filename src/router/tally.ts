import { LATENCY_BUCKETS, type Counts, type WindowCounts } from '../../lib/router/protocol.ts';

/** A client that gave up after this long was let down. One that left sooner says nothing of the function. */
const HANGING_MILLISECONDS = 10_000;

/** The counts of one release in this router. */
export class Tally {
  readonly counts: Counts = {
    requests: 0,
    errors: 0,
    coldStarts: 0,
    latencies: new Array<number>(LATENCY_BUCKETS.length + 1).fill(0),
    totalMilliseconds: 0,
  };
  window: WindowCounts = { requests: 0, errors: 0, slow: 0 };
  #slowMilliseconds = Infinity;

  openWindow(id: string | undefined, slowMilliseconds = Infinity): void {
    this.#slowMilliseconds = slowMilliseconds;
    if (id !== this.window.id) this.window = { id, requests: 0, errors: 0, slow: 0 };
  }

  /** `milliseconds` is the time from sending a request to the start of its answer. */
  count(milliseconds: number, isError: boolean): void {
    const { counts, window } = this;
    let bucket = 0;
    while (milliseconds > (LATENCY_BUCKETS[bucket] ?? Infinity)) bucket++;
    counts.latencies[bucket] = (counts.latencies[bucket] ?? 0) + 1;
    counts.totalMilliseconds += milliseconds;
    counts.requests++;
    window.requests++;
    if (milliseconds > this.#slowMilliseconds) window.slow++;
    if (!isError) return;
    counts.errors++;
    window.errors++;
  }

  countAbandoned(milliseconds: number): void {
    if (milliseconds > Math.min(HANGING_MILLISECONDS, this.#slowMilliseconds))
      this.count(milliseconds, milliseconds > HANGING_MILLISECONDS);
  }
}
