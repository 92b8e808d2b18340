import type { Services } from '../../activities/services.ts';
import type { FunctionResource } from '../../crds/function.ts';
import { FINALIZER, keyOf, refOf } from '../../lib/kube/names.ts';
import { addFinalizer } from '../../lib/release/finalizer.ts';
import { KeyedQueue } from '../../lib/support/keyed-queue.ts';

/** A release writes the status several times in a row, and one look serves them all. */
const GATHER_MILLISECONDS = 300;

/** Gives each Function its finalizer and its own workflow, and keeps that informed. No release waits for any of it. */
export class OverviewWatcher {
  readonly queue: KeyedQueue;
  readonly #services: Services;

  constructor(services: Services, onError: (key: string, error: unknown) => void) {
    this.#services = services;
    this.queue = new KeyedQueue(4, (key) => this.#show(key), onError);
  }

  start(): void {
    const { cluster, reconciler } = this.#services;
    const needsFinalizer = ({ metadata, status }: FunctionResource): boolean =>
      Boolean(status.attempt) && !metadata.finalizers?.includes(FINALIZER) && !metadata.deletionTimestamp;
    reconciler.on('status', ({ metadata }) => this.queue.addAfter(keyOf(metadata), GATHER_MILLISECONDS));
    cluster.functions.on(
      'change',
      (fn, deleted) => (deleted || needsFinalizer(fn)) && this.queue.add(keyOf(fn.metadata)),
    );
    for (const { metadata } of cluster.functions.all().filter(needsFinalizer)) this.queue.add(keyOf(metadata));
  }

  async #show(key: string): Promise<void> {
    const { cluster, backlog, overviews } = this.#services;
    await backlog.untilShort();
    const fn = cluster.functions.get(refOf(key));
    await overviews.show(refOf(key), fn !== undefined && !fn.metadata.finalizers?.includes(FINALIZER));
    const current = cluster.functions.get(refOf(key));
    if (current?.status.attempt) await addFinalizer(cluster, current);
  }
}
