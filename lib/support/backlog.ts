import { setTimeout as sleep } from 'node:timers/promises';

const LONG_BACKLOG = 20;
/** A release that has waited this long is stuck on something of its own, and no longer holds other work up. */
const STUCK_MILLISECONDS = 120_000;
const PAUSE_MILLISECONDS = 1000;

/** The Releases that wait for their first step. While they are many, work that no release needs waits for them. */
export class Backlog {
  /** When each was first seen, oldest first. */
  readonly #waiting = new Map<string, number>();

  get isLong(): boolean {
    for (const [id, since] of this.#waiting) {
      if (Date.now() - since < STUCK_MILLISECONDS) break;
      this.#waiting.delete(id);
    }
    return this.#waiting.size > LONG_BACKLOG;
  }

  note(id: string, isWaiting: boolean): void {
    if (!isWaiting) this.#waiting.delete(id);
    else if (!this.#waiting.has(id)) this.#waiting.set(id, Date.now());
  }

  async untilShort(): Promise<void> {
    while (this.isLong) await sleep(PAUSE_MILLISECONDS);
  }
}
