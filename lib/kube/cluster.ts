import { EventEmitter } from 'node:events';
import type { FunctionResource } from '../../crds/function.ts';
import type { InvocationResource } from '../../crds/invocation.ts';
import type { KubeObject, Ref } from '../../crds/metadata.ts';
import type { Release } from '../../crds/release.ts';
import { AssignedUsers } from './assigned-users.ts';
import { withStatus } from './checkpoint.ts';
import type { Kube } from './client.ts';
import { kinds } from './kinds.ts';
import { keyOf, labels } from './names.ts';
import type { EndpointSlice, LimitRange, Owned, OwnedKind, Pod, ResourceQuota } from './objects.ts';
import { slimOwned } from './ownership.ts';
import { routerStore, slimPod } from './pod-stores.ts';
import { Store } from './store.ts';

const labelSelector = labels.function;

function identity({ metadata: { namespace, name, uid, resourceVersion, creationTimestamp } }: KubeObject): KubeObject {
  return { metadata: { namespace, name, uid, resourceVersion, creationTimestamp } };
}

/** The operator's view of the cluster: the API, and a store for each kind that it watches. */
export class Cluster {
  readonly kube: Kube;
  readonly functions = new Store<FunctionResource>(kinds.function, { functionOf: (fn) => fn.metadata.name });
  readonly releases = new Store<Release>(kinds.release, { functionOf: ({ spec }) => spec.function, slim: withStatus });
  readonly invocations = new Store<InvocationResource>(kinds.invocation, {
    functionOf: ({ spec }) => spec.function,
    slim: (invocation) => ({ ...invocation, status: { ...invocation.status, body: undefined } }),
  });
  readonly pods = new Store<Pod>(kinds.pod, {
    labelSelector,
    slim: slimPod,
  });
  readonly endpointSlices = new Store<EndpointSlice>(kinds.endpointSlice, { labelSelector });
  readonly quotas = new Store<ResourceQuota>(kinds.resourceQuota);
  readonly limitRanges = new Store<LimitRange>(kinds.limitRange);
  readonly routers: Store<Pod>;
  readonly assignedUsers: AssignedUsers;
  /** The registries that nodes know by another host than pods do. */
  readonly pullHosts = new Map<string, string>();
  /** The Deployments, by key, on whose pods a router has requests open. */
  readonly busyWorkloads = new Set<string>();
  readonly nodes = new Store(kinds.node, { metadataOnly: true, clusterScoped: true });
  /** Names and versions only. Contents are read when needed, and not kept. */
  readonly secrets = new Store(kinds.secret, { metadataOnly: true, slim: identity });
  readonly configMaps = new Store(kinds.configMap, { metadataOnly: true, slim: identity });
  readonly owned: Map<OwnedKind, Store<Owned>>;
  /** True for a while after a watch failed, when other components' watches may still be behind. */
  recovering = false;
  /** Emits a Function's key when it, or anything that belongs to it, changes. */
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor(kube: Kube, dependents: OwnedKind[], routers = routerStore('', '')) {
    this.kube = kube;
    this.routers = routers;
    this.assignedUsers = new AssignedUsers(kube);
    this.owned = new Map(
      dependents.map((dependent) => [
        dependent,
        new Store<Owned>(dependent.kind, {
          labelSelector: dependent.labelSelector ?? labelSelector,
          optional: Boolean(dependent.installWith),
          slim: slimOwned,
        }),
      ]),
    );
    for (const store of this.stores) {
      store.on('change', (object) => {
        const fn = store.functionOf(object);
        if (fn) this.#changes.emit(keyOf(fn));
      });
    }
  }

  get stores(): Store[] {
    const { functions, releases, invocations, pods, endpointSlices, quotas, nodes, secrets, configMaps, owned } = this;
    return [
      functions,
      releases,
      invocations,
      pods,
      endpointSlices,
      quotas,
      this.limitRanges,
      this.routers,
      nodes,
      secrets,
      configMaps,
      ...owned.values(),
    ] as Store[];
  }

  get jobs(): Store<Owned> {
    const [dependent] = this.owned.entries().find(([{ kind }]) => kind === kinds.job) ?? [];
    return this.storeOf(dependent ?? { kind: kinds.job });
  }

  storeOf(dependent: OwnedKind): Store<Owned> {
    const store = this.owned.get(dependent);
    if (!store) throw new Error(`${dependent.kind.kind} is not a registered dependent`);
    return store;
  }

  noteBusy(reports: { namespace: string; workload: string; open: number }[]): void {
    for (const { namespace, workload: name, open } of reports)
      if (open > 0) this.busyWorkloads.add(keyOf({ namespace, name }));
  }

  async readFunction(ref: Ref): Promise<FunctionResource | undefined> {
    const live = await this.kube.get<FunctionResource>(kinds.function, ref);
    if (live) this.functions.remember(live);
    return live;
  }

  /** Calls the listener on each change around a Function. Returns the way to stop. */
  onChange(fn: Ref, listener: () => void): () => void {
    this.#changes.on(keyOf(fn), listener);
    return () => this.#changes.off(keyOf(fn), listener);
  }

  /** Runs the check on each change around a Function, and each second, until it returns something. */
  async until<T>(fn: Ref, signal: AbortSignal, check: () => T | undefined | Promise<T | undefined>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      const { promise: changed, resolve } = Promise.withResolvers<void>();
      const wake = (): void => resolve();
      const stop = this.onChange(fn, wake);
      const timer = setTimeout(wake, 1000);
      signal.addEventListener('abort', wake);
      try {
        const result = await check();
        if (result !== undefined) return result;
        await changed;
      } finally {
        stop();
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
      }
    }
  }
}
