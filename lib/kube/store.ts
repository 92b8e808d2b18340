import { EventEmitter } from 'node:events';
import type { KubeObject, Ref } from '../../crds/metadata.ts';
import type { Kind } from './kinds.ts';
import { keyOf, labels } from './names.ts';

export interface StoreOptions<T> {
  labelSelector?: string;
  /** Asks the server for metadata alone. */
  metadataOnly?: boolean;
  /** The kind's CRD may be absent. */
  optional?: boolean;
  clusterScoped?: boolean;
  /** The one namespace to watch, whichever others are. */
  namespace?: string;
  /** Cuts an object down to what is worth holding. */
  slim?: (object: T) => T;
  /** The name of the Function that an object belongs to. Default: its label. */
  functionOf?: (object: T) => string | undefined;
}

function version(object: KubeObject | undefined): number {
  return Number(object?.metadata.resourceVersion ?? 0);
}

/** The known objects of one kind. A watch feeds it, and so do the operator's own writes, which it sees at once. */
export class Store<T extends KubeObject = KubeObject> extends EventEmitter<{ change: [object: T, deleted: boolean] }> {
  readonly kind: Kind;
  readonly options: StoreOptions<T>;
  readonly #objects = new Map<string, T>();
  readonly #byFunction = new Map<string, Map<string, T>>();
  /** How far each watch has come, by namespace; the empty name stands for all. */
  readonly #watched = new Map<string, number>();

  constructor(kind: Kind, options: StoreOptions<T> = {}) {
    super();
    this.kind = kind;
    this.options = options;
  }

  get(ref: Ref): T | undefined {
    return this.#objects.get(keyOf(ref));
  }

  get size(): number {
    return this.#objects.size;
  }

  all(): T[] {
    return [...this.#objects.values()];
  }

  of(fn: Ref): T[] {
    return [...(this.#byFunction.get(keyOf(fn))?.values() ?? [])];
  }

  functionOf(object: T): Ref | undefined {
    const name = this.options.functionOf ? this.options.functionOf(object) : object.metadata.labels?.[labels.function];
    return name ? { namespace: object.metadata.namespace, name } : undefined;
  }

  /** Takes the answer to a call. One that the watch has passed is dropped, as the object may be gone since. */
  remember(object: T): void {
    const watched = this.#watched.get(object.metadata.namespace) ?? this.#watched.get('') ?? 0;
    if (version(object) > watched) this.#put(object);
  }

  receive(scope: string, object: T, deleted: boolean): void {
    this.#watched.set(scope, version(object));
    if (!deleted) this.#put(object);
    else if (version(this.get(object.metadata)) <= version(object)) this.#drop(object.metadata);
  }

  /** Ends a fresh list, whose objects were received one by one: whatever else is older than it was deleted. */
  settle(scope: string, listed: Set<string>, listVersion: string): void {
    this.#watched.set(scope, Number(listVersion));
    for (const [key, object] of this.#objects) {
      const inScope = !scope || object.metadata.namespace === scope;
      if (inScope && !listed.has(key) && version(object) <= Number(listVersion)) this.#drop(object.metadata);
    }
  }

  forget(namespace: string): void {
    for (const { metadata } of this.all()) if (metadata.namespace === namespace) this.#drop(metadata);
  }

  /** Takes an object that was forgotten back, however old its version. */
  restore(object: T): void {
    this.#put(object);
  }

  #put(received: T): void {
    const key = keyOf(received.metadata);
    const known = this.#objects.get(key);
    if (version(known) >= version(received)) return;
    if (known && this.functionOf(known)?.name !== this.functionOf(received)?.name) this.#drop(known.metadata);
    const object = this.options.slim?.(received) ?? received;
    delete object.metadata.managedFields;
    delete object.metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
    this.#objects.set(key, object);
    const fn = this.functionOf(object);
    if (fn) this.#byFunction.set(keyOf(fn), (this.#byFunction.get(keyOf(fn)) ?? new Map<string, T>()).set(key, object));
    this.emit('change', object, false);
  }

  #drop(ref: Ref): void {
    const object = this.get(ref);
    if (!object) return;
    this.#objects.delete(keyOf(ref));
    const fn = this.functionOf(object);
    const siblings = fn && this.#byFunction.get(keyOf(fn));
    siblings?.delete(keyOf(ref));
    if (fn && siblings?.size === 0) this.#byFunction.delete(keyOf(fn));
    this.emit('change', object, true);
  }
}
