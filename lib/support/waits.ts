import { EventEmitter } from 'node:events';
import type { Problem } from './errors.ts';

/** Which Functions have a release that waits for its turn, so that their status can say so. */
export class Waits extends EventEmitter<{ change: [key: string] }> {
  readonly #waits = new Map<string, Problem>();

  of(key: string): Problem | undefined {
    return this.#waits.get(key);
  }

  begin(key: string, why: Problem): void {
    this.#waits.set(key, why);
    this.emit('change', key);
  }

  end(key: string, { reason }: Problem): void {
    if (this.#waits.get(key)?.reason !== reason) return;
    this.#waits.delete(key);
    this.emit('change', key);
  }
}
