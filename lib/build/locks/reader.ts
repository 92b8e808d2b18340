import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import PQueue from 'p-queue';
import { limits } from '../../support/limits.ts';
import type { LockFormat, LockGraph } from './lock.ts';

const WORKER = new URL(`./lock-worker${import.meta.url.endsWith('.ts') ? '.ts' : '.js'}`, import.meta.url);

/** Reads lock files on another thread, as a large one takes seconds. The Functions of a workspace share the result. */
export class LockReader {
  readonly #threads = new PQueue({ concurrency: 2 });
  readonly #graphs = new LRUCache<string, Promise<LockGraph | undefined>>({ max: 8, ttl: 60_000, ttlAutopurge: true });

  /** `undefined` for a file that is broken, too large or too slow to read. */
  graph(format: LockFormat, id: string, read: () => Promise<Buffer>): Promise<LockGraph | undefined> {
    const key = `${format} ${id}`;
    const graph = this.#graphs.get(key) ?? this.#threads.add(async () => parseInThread(format, await read()));
    this.#graphs.set(key, graph);
    graph.catch(() => this.#graphs.delete(key));
    return graph;
  }
}

async function parseInThread(format: LockFormat, bytes: Buffer): Promise<LockGraph | undefined> {
  const resourceLimits = { maxOldGenerationSizeMb: limits.lockFileMemory / 2 ** 20 };
  const worker = new Worker(WORKER, { workerData: { format, bytes }, resourceLimits });
  try {
    const signal = AbortSignal.timeout(limits.lockFileMilliseconds);
    return ((await once(worker, 'message', { signal })) as [LockGraph])[0];
  } catch {
    return undefined;
  } finally {
    await worker.terminate();
  }
}
