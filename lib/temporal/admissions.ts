import { refOf } from '../kube/names.ts';

/** One that runs for longer is waiting for something else, and no longer counts. */
const STARTING_MILLISECONDS = 1000;

interface Lane {
  starting: Map<string, NodeJS.Timeout>;
  waiting: Set<string>;
  startedAt: number;
  pause?: NodeJS.Timeout;
}

/** The least time between two starts of a namespace that has so many waiting. */
type Spacing = (namespace: string, waiting: number) => number;

/** Lets each namespace's workflows into Temporal a few at a time. Its task queue is first come, first served. */
export class Admissions {
  readonly #lanes = new Map<string, Lane>();
  readonly #width: number;
  readonly #onTurn: (key: string) => void;
  readonly #spacing: Spacing;

  /** `width` is how many of a namespace's may be starting at once. */
  constructor(width: number, onTurn: (key: string) => void, spacing: Spacing = () => 0) {
    this.#width = width;
    this.#onTurn = onTurn;
    this.#spacing = spacing;
  }

  get waiting(): number {
    return this.#lanes.values().reduce((sum, { waiting }) => sum + waiting.size, 0);
  }

  /** False when it has to wait, and `onTurn` will be called for it. */
  admit(key: string): boolean {
    const { namespace } = refOf(key);
    const lane: Lane = this.#lanes.get(namespace) ?? { starting: new Map(), waiting: new Set(), startedAt: 0 };
    this.#lanes.set(namespace, lane);
    if (lane.starting.has(key)) return true;
    if (lane.waiting.size === 0 && lane.starting.size < this.#width) this.#start(lane, key);
    else lane.waiting.add(key);
    return lane.starting.has(key);
  }

  release(key: string): void {
    const { namespace } = refOf(key);
    const lane = this.#lanes.get(namespace);
    if (!lane) return;
    clearTimeout(lane.starting.get(key));
    lane.starting.delete(key);
    lane.waiting.delete(key);
    this.#advance(namespace, lane);
  }

  #advance(namespace: string, lane: Lane): void {
    clearTimeout(lane.pause);
    for (const key of lane.waiting) {
      if (lane.starting.size >= this.#width) return;
      const pause = lane.startedAt + this.#spacing(namespace, lane.waiting.size) - performance.now();
      if (pause > 0) return void (lane.pause = setTimeout(() => this.#advance(namespace, lane), pause).unref());
      lane.waiting.delete(key);
      this.#start(lane, key);
      this.#onTurn(key);
    }
    if (lane.starting.size === 0) this.#lanes.delete(namespace);
  }

  #start(lane: Lane, key: string): void {
    lane.startedAt = performance.now();
    lane.starting.set(key, setTimeout(() => this.release(key), STARTING_MILLISECONDS).unref());
  }
}
