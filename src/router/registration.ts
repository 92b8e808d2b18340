import { tolerate, type Kube } from '../../lib/kube/client.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { keyOf, refOf } from '../../lib/kube/names.ts';
import type { EndpointSlice, Pod } from '../../lib/kube/objects.ts';
import { isOver, isReady } from '../../lib/kube/pods.ts';
import type { Store } from '../../lib/kube/store.ts';
import { KeyedQueue } from '../../lib/support/keyed-queue.ts';
import type { Table } from './table.ts';

/** One router writes, and the others step in only if it has not by then. */
const STAND_IN_MILLISECONDS = 2000;

/** Lists the ready routers in each route's EndpointSlice. The routers do so themselves, as the operator may be down. */
export class Registration {
  readonly #kube: Kube;
  readonly #slices: Store<EndpointSlice>;
  readonly #routers: Store<Pod>;
  readonly #table: Table;
  readonly #ownName: string;
  readonly #queue: KeyedQueue;

  constructor(
    kube: Kube,
    stores: { slices: Store<EndpointSlice>; routers: Store<Pod> },
    table: Table,
    ownName: string,
    onError: (error: unknown) => void,
  ) {
    this.#kube = kube;
    this.#slices = stores.slices;
    this.#routers = stores.routers;
    this.#table = table;
    this.#ownName = ownName;
    this.#queue = new KeyedQueue(
      8,
      (key) => this.#write(key),
      (_key, error) => onError(error),
    );
  }

  start(): void {
    const lookAtAll = (): void => this.#slices.all().forEach((slice) => this.#lookAt(slice));
    this.#slices.on('change', (slice) => this.#lookAt(slice));
    this.#routers.on('change', lookAtAll);
    setInterval(lookAtAll, 30_000).unref();
    lookAtAll();
  }

  /** True while some Service still leads to this router. */
  get isListed(): boolean {
    const isOwn = ({ targetRef }: { targetRef?: { name: string } }): boolean => targetRef?.name === this.#ownName;
    return this.#slices.all().some(({ endpoints }) => endpoints?.some(isOwn));
  }

  get ready(): Pod[] {
    const ready = this.#routers.all().filter((pod) => isReady(pod) && !isOver(pod) && pod.status.podIP);
    return ready.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  }

  #isOutdated(slice: EndpointSlice): boolean {
    const wanted = this.ready.map(({ metadata, status }) => `${metadata.name} ${status.podIP}`);
    const listed = slice.endpoints?.map(({ targetRef, addresses }) => `${targetRef?.name} ${addresses?.join()}`) ?? [];
    // With no router ready, those that are on their way out are still the best there is.
    return wanted.length > 0 && wanted.join() !== listed.join() && this.#table.serves(slice);
  }

  #lookAt(slice: EndpointSlice): void {
    if (!this.#isOutdated(slice)) return;
    if (this.ready[0]?.metadata.name === this.#ownName) this.#queue.add(keyOf(slice.metadata));
    else this.#queue.addAfter(keyOf(slice.metadata), STAND_IN_MILLISECONDS);
  }

  async #write(key: string): Promise<void> {
    const slice = this.#slices.get(refOf(key));
    if (!slice || !this.#isOutdated(slice)) return;
    const endpoints = this.ready.map(({ metadata: { namespace, name, uid }, spec, status }) => ({
      addresses: [status.podIP],
      conditions: { ready: true, serving: true, terminating: false },
      nodeName: spec.nodeName,
      targetRef: { kind: 'Pod', namespace, name, uid },
    }));
    const patch = { metadata: { resourceVersion: slice.metadata.resourceVersion }, endpoints };
    await this.#kube.patch(kinds.endpointSlice, slice.metadata, patch).catch(tolerate(404, 409));
  }
}
