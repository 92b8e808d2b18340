import type { KubeObject, Ref } from '../../crds/metadata.ts';
import type { Cluster } from '../../lib/kube/cluster.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { keyOf, refOf } from '../../lib/kube/names.ts';
import { watchedInputs } from '../../lib/release/observe.ts';
import type { News, Reconciler } from '../../lib/release/reconciler.ts';
import { releasesOf } from '../../lib/release/serving-state.ts';
import { routerSlice } from '../../lib/serving/dependents/router-slice.ts';
import { KeyedQueue } from '../../lib/support/keyed-queue.ts';

/** A status that another replica wrote is checked after this long, so that two with different views cannot race. */
const OWN_STATUS_MILLISECONDS = 1000;

/** Runs the reconciler for each Function whenever it, or anything that it owns or names, changes. */
export class FunctionWatcher {
  readonly queue: KeyedQueue;
  readonly #cluster: Cluster;
  readonly #reconciler: Pick<Reconciler, 'run'>;
  /** What polls found, until a pass has stored it. */
  readonly #news = new Map<string, News>();
  /** Each Function at its last pass: all but its status, and the Secrets and ConfigMaps that it depends on. */
  readonly #lastSeen = new Map<string, { stamp: string; inputs: string[] }>();

  constructor(cluster: Cluster, reconciler: Pick<Reconciler, 'run'>, onError: (key: string, error: unknown) => void) {
    this.#cluster = cluster;
    this.#reconciler = reconciler;
    this.queue = new KeyedQueue(8, (key) => this.#reconcile(key), onError);
  }

  start(): void {
    const cluster = this.#cluster;
    // Endpoints matter only to a running step, and to a Function that is leaving the routers.
    cluster.endpointSlices.on('change', (slice) => {
      const ref = cluster.endpointSlices.functionOf(slice);
      if (ref && cluster.storeOf(routerSlice).of(ref).length > 0) this.queue.add(keyOf(ref));
    });
    for (const store of cluster.stores.filter(({ kind }) => kind !== kinds.endpointSlice)) {
      store.on('change', (object, deleted) => {
        const ref = store.functionOf(object);
        if (!ref) return;
        const onlyStatus =
          store.kind === kinds.function && !deleted && this.#lastSeen.get(keyOf(ref))?.stamp === stampOf(object);
        if (onlyStatus) this.queue.addAfter(keyOf(ref), OWN_STATUS_MILLISECONDS);
        else this.queue.add(keyOf(ref));
      });
    }
    for (const store of [cluster.secrets, cluster.configMaps])
      store.on('change', (object) => this.#inputChanged(store.kind.kind, object));
    this.lookAtAll();
  }

  lookAtAll(): void {
    for (const { metadata } of this.#cluster.functions.all()) this.queue.add(keyOf(metadata));
  }

  tell(ref: Ref, news: News): void {
    this.#news.set(keyOf(ref), { ...this.#news.get(keyOf(ref)), ...news });
    this.queue.add(keyOf(ref));
  }

  #inputChanged(kind: string, { metadata: { namespace, name } }: KubeObject): void {
    for (const [key, { inputs }] of this.#lastSeen)
      if (key.startsWith(`${namespace}/`) && inputs.includes(`${kind}/${name}`)) this.queue.add(key);
  }

  async #reconcile(key: string): Promise<void> {
    const fn = this.#cluster.functions.get(refOf(key));
    if (fn) this.#lastSeen.set(key, { stamp: stampOf(fn), inputs: watchedInputs(fn, releasesOf(this.#cluster, fn)) });
    else this.#lastSeen.delete(key);
    const news = this.#news.get(key);
    const { againIn } = await this.#reconciler.run(refOf(key), news);
    if (this.#news.get(key) === news) this.#news.delete(key);
    if (againIn) this.queue.addAfter(key, againIn);
  }
}

function stampOf({ metadata: { uid, generation, annotations, deletionTimestamp } }: KubeObject): string {
  return JSON.stringify([uid, generation, annotations, deletionTimestamp]);
}
