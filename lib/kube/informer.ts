import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../crds/metadata.ts';
import { KubeError, pathOf, type Kube, type List } from './client.ts';
import { keyOf } from './names.ts';
import type { Store } from './store.ts';
import { watch } from './watch.ts';
import { messageOf } from '../support/errors.ts';

export interface InformerTiming {
  /** The server ends each watch after this long. One that outlives it has gone silent, and is cut. */
  watchSeconds: number;
  /** How often to ask whether an absent CRD has arrived. */
  absentSeconds: number;
}

/** Keeps one store in step with one namespace, or with all, through any fault. */
export class Informer {
  readonly store: Store;
  /** Why the watch is down. */
  fault: string | undefined = 'not listed yet';
  readonly #kube: Kube;
  readonly #namespace: string | undefined;
  readonly #timing: InformerTiming;
  readonly #synced = Promise.withResolvers<void>();
  #version: string | undefined;

  constructor(
    kube: Kube,
    store: Store,
    namespace?: string,
    timing: InformerTiming = { watchSeconds: 30, absentSeconds: 10 },
  ) {
    this.#kube = kube;
    this.store = store;
    this.#namespace = namespace;
    this.#timing = timing;
  }

  /** Runs until the signal aborts. Resolves once the store holds a whole list. */
  start(signal: AbortSignal, onFault: (message: string) => void): Promise<void> {
    void this.#run(signal, onFault);
    return this.#synced.promise;
  }

  async #run(signal: AbortSignal, onFault: (message: string) => void): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      const started = Date.now();
      let pause = 0;
      try {
        if (!this.#version) await this.#list();
        this.#healthy();
        await this.#watch(signal);
        // A server that ends watches at once must not be flooded either.
        failures = Date.now() - started < 1000 ? failures + 1 : 0;
      } catch (error) {
        const code = error instanceof KubeError ? error.code : undefined;
        if (code === 410 || code === 404 || code === 504) this.#version = undefined;
        if (code === 404 && this.store.options.optional) {
          this.store.settle(this.#namespace ?? '', new Set(), '0');
          this.#healthy();
          pause = this.#timing.absentSeconds * 1000;
        } else if (!signal.aborted) {
          failures++;
          if (code !== 410) onFault((this.fault = messageOf(error)));
        }
      }
      if (failures > 0) pause ||= Math.min(100 * 2 ** failures, 4000) * (0.5 + Math.random() / 2);
      await sleep(pause);
    }
  }

  #healthy(): void {
    this.fault = undefined;
    this.#synced.resolve();
  }

  #request(
    shape: string,
    query: Record<string, string>,
  ): { query: Record<string, string>; headers: Record<string, string> } {
    const { labelSelector = '', metadataOnly } = this.store.options;
    const accept = metadataOnly ? `application/json;as=${shape};g=meta.k8s.io;v=v1` : 'application/json';
    return { query: { labelSelector, ...query }, headers: { accept } };
  }

  async #list(): Promise<void> {
    const scope = this.#namespace ?? '';
    const listed = new Set<string>();
    let page: List<KubeObject> | undefined;
    do {
      const request = this.#request('PartialObjectMetadataList', {
        limit: '250',
        continue: page?.metadata.continue ?? '',
      });
      page = await this.#kube.call<List<KubeObject>>(pathOf(this.store.kind, { namespace: this.#namespace }), request);
      // An empty list of metadata has null for its items.
      for (const object of page.items ?? []) {
        listed.add(keyOf(object.metadata));
        this.store.receive(scope, object, false);
      }
    } while (page.metadata.continue);
    this.#version = page.metadata.resourceVersion;
    this.store.settle(scope, listed, this.#version);
  }

  async #watch(stop: AbortSignal): Promise<void> {
    const { watchSeconds } = this.#timing;
    const silent = AbortSignal.timeout(watchSeconds * 1200);
    const query = {
      resourceVersion: this.#version ?? '',
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(watchSeconds),
    };
    const request = { ...this.#request('PartialObjectMetadata', query), signal: AbortSignal.any([stop, silent]) };
    for await (const { type, object } of watch(this.#kube, this.store.kind, this.#namespace, request)) {
      this.#version = object.metadata.resourceVersion;
      if (type !== 'BOOKMARK') this.store.receive(this.#namespace ?? '', object, type === 'DELETED');
    }
    silent.throwIfAborted();
  }
}

/** With no namespaces, each store is filled from all of them. */
export function informersFor(kube: Kube, stores: Store[], namespaces: string[]): Informer[] {
  return stores.flatMap((store) => {
    const { namespace, clusterScoped } = store.options;
    if (namespace ?? namespaces.length === 0) return new Informer(kube, store, namespace);
    return clusterScoped ? [] : namespaces.map((one) => new Informer(kube, store, one));
  });
}
