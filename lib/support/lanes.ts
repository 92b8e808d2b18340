import PQueue from 'p-queue';

/** Bounds work for each key apart, so that a slow server or a busy tenant holds up only its own lane. */
export class Lanes {
  readonly #width: number;
  readonly #queues = new Map<string, PQueue>();

  constructor(width: number) {
    this.#width = width;
  }

  run<T>(key: string, work: () => Promise<T>): Promise<T> {
    let queue = this.#queues.get(key);
    if (!queue) {
      queue = new PQueue({ concurrency: this.#width });
      queue.addEventListener('idle', () => this.#queues.delete(key));
      this.#queues.set(key, queue);
    }
    return queue.add(work);
  }
}
