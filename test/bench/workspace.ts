import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeConfig, makeInformer } from '@kubernetes/client-node';
import { api, collectionPath, resourceOf, type KubeObject } from '../support/api.ts';
import { eventually } from '../support/eventually.ts';
import { Namespace } from '../support/namespace.ts';
import { sandbox } from '../support/sandbox.ts';
import { hasSavedCache, isBuilder } from './builder.ts';

export const PATIENCE = 15 * 60_000;
/** The node is still cleaning up just after a pod has gone. */
const QUIET_MILLISECONDS = 1000;
/** Time for the last writes of a build that started no pod and ended none. */
const PAUSE_MILLISECONDS = 250;
const KUBELET_TICK_MILLISECONDS = 1000;
const KINDS = ['Function', 'Release', 'Invocation', 'Deployment', 'Service', 'Job', 'Pod'] as const;
type Kind = (typeof KINDS)[number];

const kubeconfig = new KubeConfig();
kubeconfig.loadFromFile(sandbox.kubeconfig);

/** A namespace and a watched copy of its objects, so that waiting costs the cluster no requests. */
export class Workspace {
  readonly ns: Namespace;
  readonly #objects = new Map(KINDS.map((kind) => [kind, new Map<string, KubeObject>()]));
  readonly #changes = new EventEmitter();
  readonly #stops: (() => Promise<void>)[] = [];

  constructor(ns: Namespace) {
    this.ns = ns;
  }

  get(kind: Kind, name: string): KubeObject | undefined {
    return this.#objects.get(kind)?.get(name);
  }

  all(kind: Kind): KubeObject[] {
    return [...this.#objects.get(kind)!.values()];
  }

  /** Resolves with the check's first truthy result, on the change that brings it. */
  async until<T>(check: () => T, timeout = PATIENCE): Promise<NonNullable<T>> {
    const signal = AbortSignal.timeout(timeout);
    for (;;) {
      const result = check();
      if (result) return result;
      await once(this.#changes, 'change', { signal }).catch((cause) => {
        throw new Error(`Still waiting after ${timeout} ms for ${check}`, { cause });
      });
    }
  }

  /** Waits until no builder is at work. One that is warm stays. */
  async rest(): Promise<void> {
    for (const job of this.all('Job').filter(isBuilder))
      await eventually(() => hasSavedCache(job, this.all('Release')), { timeout: 120_000, interval: 100 });
    await sleep(PAUSE_MILLISECONDS);
  }

  /**
   * Waits until builders rest and old pods have drained, so that the next run has the machine to itself.
   * That ends on a tick of the kubelet, so `phase`, from 0 to 1, spreads a row's runs over the time to the next.
   */
  async settle(phase = 0): Promise<void> {
    const wanted = () => this.all('Deployment').reduce((sum, { spec }) => sum + spec.replicas, 0);
    const isOnlyOne = ({ metadata }: KubeObject, index: number, all: KubeObject[]) =>
      all.findIndex((other) => ownerOf(other.metadata) === ownerOf(metadata)) === index;
    const pods = () => this.all('Pod').filter((pod) => !isBuilder(pod)).length;
    await this.until(() => this.all('Deployment').every(isOnlyOne) && pods() === wanted(), 120_000);
    await this.rest();
    await sleep(QUIET_MILLISECONDS - PAUSE_MILLISECONDS + phase * KUBELET_TICK_MILLISECONDS);
  }

  async watch(): Promise<void> {
    for (const [kind, objects] of this.#objects) {
      const path = collectionPath(await resourceOf(kind), this.ns.name);
      const informer = makeInformer<any>(kubeconfig, path, () => api('GET', path));
      for (const verb of ['add', 'update', 'delete'] as const) {
        informer.on(verb, (object) => {
          if (verb === 'delete') objects.delete(object.metadata.name);
          else objects.set(object.metadata.name, object);
          this.#changes.emit('change');
        });
      }
      let stopped = false;
      informer.on('error', () => setTimeout(() => stopped || informer.start(), 100));
      this.#stops.push(() => ((stopped = true), informer.stop()));
      await informer.start();
    }
  }

  async remove(): Promise<void> {
    // A namespace that is deleted with pods in it waits for half their grace period, however soon they end.
    for (const kind of this.all('Pod').length > 0 ? ['Function', 'Deployment', 'Pod'] : [])
      await api('DELETE', collectionPath(await resourceOf(kind), this.ns.name));
    await this.until(() => this.all('Pod').length === 0);
    await this.ns.remove();
    await this.until(() => KINDS.every((kind) => this.all(kind).length === 0));
    await Promise.all(this.#stops.map((stop) => stop()));
    await eventually(async () => (await this.ns.list('ControllerRevision')).length === 0, { interval: 500 });
  }
}

/** A Function has two Deployments until its old release is pruned. */
function ownerOf(metadata: KubeObject): string {
  return metadata.ownerReferences?.[0].uid ?? metadata.uid;
}

export async function withWorkspace<T>(use: (space: Workspace) => Promise<T>): Promise<T> {
  const space = new Workspace(await Namespace.create(`bench-${randomBytes(4).toString('hex')}`));
  try {
    await space.watch();
    return await use(space);
  } finally {
    await space.remove();
  }
}
