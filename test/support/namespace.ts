import { randomBytes } from 'node:crypto';
import { stringify } from 'yaml';
import { api, ApiError, collectionPath, resourceOf, type KubeObject } from './api.ts';
import { eventually, type Patience } from './eventually.ts';
import { call, funcflow, kubectl, temporal, type CallOptions } from './sandbox.ts';

/** The objects of one namespace. Kinds that have no namespace work through it too. */
export class Namespace {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }

  static async create(name = `test-${randomBytes(4).toString('hex')}`): Promise<Namespace> {
    const namespace = new Namespace(name);
    await namespace.apply({ kind: 'Namespace', metadata: { name } });
    // Pods are refused until it exists.
    await eventually(() => namespace.get('ServiceAccount', 'default'), { interval: 20 });
    return namespace;
  }

  /** Starts the deletion, and does not wait for it. */
  remove(): Promise<void> {
    return this.delete('Namespace', this.name);
  }

  /** Server-side apply, so a field that a later call leaves out is removed. `apiVersion` is optional. */
  async apply(object: KubeObject): Promise<KubeObject> {
    const resource = await resourceOf(object.kind, object.apiVersion);
    const query = 'fieldManager=test&force=true&fieldValidation=Strict';
    const path = `${collectionPath(resource, this.name)}/${object.metadata.name}?${query}`;
    return api('PATCH', path, { apiVersion: resource.apiVersion, ...object }, 'application/apply-patch+yaml');
  }

  applyFunction(name: string, spec: object, metadata: object = {}): Promise<KubeObject> {
    return this.apply({ kind: 'Function', metadata: { name, ...metadata }, spec });
  }

  applySecret(name: string, stringData: Record<string, string>, type = 'Opaque'): Promise<KubeObject> {
    const data = Object.entries(stringData).map(([key, value]) => [key, Buffer.from(value).toString('base64')]);
    return this.apply({ kind: 'Secret', metadata: { name }, type, data: Object.fromEntries(data) });
  }

  async get(kind: string, name: string): Promise<KubeObject> {
    return api('GET', `${await this.#path(kind)}/${name}`);
  }

  /** Like `get`, but gives `undefined` for an object that does not exist. */
  find(kind: string, name: string): Promise<KubeObject | undefined> {
    return this.get(kind, name).catch(ignoreNotFound);
  }

  async list(kind: string, labelSelector = ''): Promise<KubeObject[]> {
    return (await api('GET', `${await this.#path(kind)}?${new URLSearchParams({ labelSelector })}`)).items;
  }

  /** A JSON merge patch, or a JSON Patch if given an array. */
  async patch(kind: string, name: string, patch: object): Promise<KubeObject> {
    const type = `application/${Array.isArray(patch) ? 'json' : 'merge'}-patch+json`;
    return api('PATCH', `${await this.#path(kind)}/${name}`, patch, type);
  }

  async delete(kind: string, name: string, options: object = {}): Promise<void> {
    const path = `${await this.#path(kind)}/${name}`;
    await api('DELETE', path, { propagationPolicy: 'Background', ...options }).catch(ignoreNotFound);
  }

  async evict(pod: string): Promise<void> {
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: pod } };
    await api('POST', `${await this.#path('Pod')}/${pod}/eviction`, eviction).catch(ignoreNotFound);
  }

  /** Waits until a Function's status is about its current spec and passes a check, and returns the Function. */
  waitFor(
    name: string,
    check: (fn: KubeObject) => unknown,
    patience?: Patience,
    what = `${check}`,
  ): Promise<KubeObject> {
    return eventually(
      async () => {
        const fn = await this.get('Function', name);
        if (fn.status?.observedGeneration === fn.metadata.generation && check(fn)) return fn;
        const { generation } = fn.metadata;
        throw new Error(`${this.name}/${name} did not reach ${what}.\n${stringify({ generation, status: fn.status })}`);
      },
      // The first build of a run waits for its image, while other tests keep the cores busy.
      { timeout: 240_000, ...patience },
    );
  }

  waitForPhase(name: string, phase: string, patience?: Patience): Promise<KubeObject> {
    return this.waitFor(name, (fn) => fn.status.phase === phase, patience, phase);
  }

  /** Sends a signal to a Function's workflow with Temporal's own CLI. */
  async signal(name: string, signal: string): Promise<void> {
    const { status } = await this.waitFor(name, (fn) => fn.status.workflowId);
    await temporal('workflow', 'signal', '--workflow-id', status.workflowId, '--name', signal);
  }

  /** Calls port 80 of a Service, once. */
  call(service: string, { path = '/', ...options }: CallOptions & { path?: string } = {}) {
    return call(`http://${service}.${this.name}.svc.cluster.local${path}`, options);
  }

  kubectl(...args: string[]): Promise<string> {
    return kubectl('--namespace', this.name, ...args);
  }

  funcflow(...args: string[]): Promise<string> {
    return funcflow(...args, '--namespace', this.name);
  }

  async #path(kind: string): Promise<string> {
    return collectionPath(await resourceOf(kind), this.name);
  }
}

function ignoreNotFound(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}
