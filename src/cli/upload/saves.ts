import { watch, type FSWatcher } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Needed } from './needed.ts';

/** An editor may save in several steps, and a checkout changes many files. */
const SETTLE_MILLISECONDS = 20;
/** This finds a file in a folder that had none, which no watch is on. */
const LOOK_MILLISECONDS = 2000;

/** Tells of changes in the folders that hold needed files. A watch on the whole tree would take in node_modules. */
export class Saves {
  #watchers = new Map<string, FSWatcher>();
  #changed = Promise.withResolvers<void>();
  #changedAt = 0;

  follow({ top, files }: Needed): void {
    const earlier = this.#watchers;
    this.#watchers = new Map();
    for (const folder of new Set([top, ...files.map((file) => dirname(join(top, file)))])) {
      const watcher = watch(folder, () => {
        this.#changedAt = Date.now();
        this.#changed.resolve();
      });
      this.#watchers.set(
        folder,
        watcher.on('error', () => watcher.close()),
      );
    }
    for (const watcher of earlier.values()) watcher.close();
  }

  /** Resolves once something may have changed since it last did. */
  async next(): Promise<void> {
    await Promise.race([this.#changed.promise, sleep(LOOK_MILLISECONDS)]);
    // A program that writes its log here would never let it settle.
    for (let waits = 0; waits < 25 && Date.now() - this.#changedAt < SETTLE_MILLISECONDS; waits++)
      await sleep(SETTLE_MILLISECONDS);
    this.#changed = Promise.withResolvers<void>();
  }
}
