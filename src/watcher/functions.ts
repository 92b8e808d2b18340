import { specInputs } from '../../activities/clients/inputs.ts';
import type { Services } from '../../activities/services.ts';
import { digestOf, observationOf } from '../../activities/status/observe.ts';
import { hashOf } from '../../activities/support/hash.ts';
import type { KubeObject, Ref } from '../../crds/kinds.ts';
import { keyOf, refOf } from '../../crds/names.ts';
import { KeyedQueue } from './keyed-queue.ts';
import type { Workflows } from './workflows.ts';

/** Signals a Function's workflow when the cluster differs from what its status accounts for, and only then. */
export class FunctionSignals {
  readonly queue: KeyedQueue;
  readonly #services: Services;
  readonly #workflows: Workflows;
  /** The difference that each Function was last signalled about. */
  readonly #signalled = new Map<string, string>();
  /** Functions whose workflow must hear a signal whatever their status says. */
  readonly #forced = new Set<string>();

  constructor(services: Services, workflows: Workflows, onError: (key: string, error: unknown) => void) {
    this.#services = services;
    this.#workflows = workflows;
    this.queue = new KeyedQueue(8, (key) => this.#look(key), onError);
  }

  start(): void {
    const { cluster } = this.#services;
    for (const store of cluster.stores) {
      store.on('change', (object, deleted) => {
        const ref = store.functionOf(object);
        if (!ref) return;
        // The same object can go missing twice in a row.
        if (deleted) this.#signalled.delete(keyOf(ref));
        if (deleted && store.kind === cluster.functions.kind) this.#forced.add(keyOf(ref));
        this.queue.add(keyOf(ref));
      });
    }
    for (const store of [cluster.secrets, cluster.configMaps])
      store.on('change', (object) => this.#inputChanged(store.kind.kind, object));
    this.lookAtAll();
  }

  lookAtAll(): void {
    for (const { metadata } of this.#services.cluster.functions.all()) this.queue.add(keyOf(metadata));
  }

  force(ref: Ref): void {
    this.#forced.add(keyOf(ref));
    this.queue.add(keyOf(ref));
  }

  #inputChanged(kind: string, { metadata: { namespace, name } }: KubeObject): void {
    const input = `${kind}/${name}`;
    for (const { metadata, spec, status } of this.#services.cluster.functions.all()) {
      if (metadata.namespace !== namespace) continue;
      if (status.attempt?.config?.[input] ?? specInputs(spec).includes(input)) this.queue.add(keyOf(metadata));
    }
  }

  async #look(key: string): Promise<void> {
    const fn = this.#services.cluster.functions.get(refOf(key));
    const forced = this.#forced.has(key);
    if (fn) {
      const { seen, drift } = await observationOf(this.#services, fn);
      const digest = digestOf(seen, fn.status);
      if (!forced && digest === fn.status.observed && drift.length === 0) return void this.#signalled.delete(key);
      const drifted = drift.map(({ dependent, desired, live }) => [
        dependent.kind,
        desired,
        live?.spec,
        live?.metadata.labels,
      ]);
      const difference = hashOf([digest, fn.status.observed, drifted]);
      if (!forced && this.#signalled.get(key) === difference) return;
      await this.#workflows.signal(fn.metadata, 'changed');
      this.#signalled.set(key, difference);
    } else if (forced) await this.#workflows.signalGone(refOf(key));
    if (forced) this.#forced.delete(key);
  }
}
