import { refOf } from '../kube/names.ts';

/** One that runs for longer is waiting for something else, and no longer counts. */
const STARTING_MILLISECONDS = 1000;

interface Lane {
  starting: Map<string, NodeJS.Timeout>;
  waiting: Set<string>;
}

/** Lets each namespace's workflows into Temporal a few at a time. Its task queue is first come, first served. */
export class Admissions {
  readonly #lanes = new Map<string, Lane>();
  readonly #width: number;
  readonly #onTurn: (key: string) => void;

  /** `width` is how many of a namespace's may be starting at once. */
  constructor(width: number, onTurn: (key: string) => void) {
    this.#width = width;
    this.#onTurn = onTurn;
  }

  get waiting(): number {
    return this.#lanes.values().reduce((sum, { waiting }) => sum + waiting.size, 0);
  }

  /** False when it has to wait, and `onTurn` will be called for it. */
  admit(key: string): boolean {
    const { namespace } = refOf(key);
    const lane = this.#lanes.get(namespace) ?? { starting: new Map(), waiting: new Set() };
    this.#lanes.set(namespace, lane);
    if (lane.starting.has(key)) return true;
    if (lane.starting.size >= this.#width) {
      lane.waiting.add(key);
      return false;
    }
    lane.starting.set(key, setTimeout(() => this.release(key), STARTING_MILLISECONDS).unref());
    return true;
  }

  release(key: string): void {
    const { namespace } = refOf(key);
    const lane = this.#lanes.get(namespace);
    if (!lane) return;
    clearTimeout(lane.starting.get(key));
    lane.waiting.delete(key);
    const [next] = lane.starting.delete(key) ? lane.waiting : [];
    if (next) {
      lane.waiting.delete(next);
      this.admit(next);
      this.#onTurn(next);
    }
    if (lane.starting.size === 0) this.#lanes.delete(namespace);
  }
}
