import { setTimeout as sleep } from 'node:timers/promises';
import { pathOf } from '../../lib/kube/client.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { api, ApiError, type KubeObject } from './api.ts';
import type { Namespace } from './namespace.ts';

const REVISION = 'serving.knative.dev/revision';

/**
 * Stands in for Knative Serving's controller in one namespace. A revision is a Deployment of one pod, and the route is
 * a plain Service. As in Knative, the route moves only when every revision that it names is ready, and it does not
 * take over someone else's Service. There is no webhook, autoscaler or activator.
 */
export class KnativeStandIn implements AsyncDisposable {
  readonly #ns: Namespace;
  readonly #running: Promise<void>;
  #stopped = false;

  constructor(ns: Namespace) {
    this.#ns = ns;
    this.#running = this.#run();
  }

  async services(): Promise<KubeObject[]> {
    return (await api('GET', pathOf(kinds.knativeService, { namespace: this.#ns.name }))).items;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stopped = true;
    await this.#running;
  }

  async #run(): Promise<void> {
    for (; !this.#stopped; await sleep(200)) {
      try {
        for (const service of await this.services()) await this.#reconcile(service);
      } catch (error) {
        // An object may go or change between two calls.
        if (!(error instanceof ApiError && [404, 409].includes(error.status))) throw error;
      }
    }
  }

  async #reconcile({ apiVersion, kind, metadata, spec, status }: KubeObject): Promise<void> {
    const { name, uid, labels, generation, resourceVersion } = metadata;
    const owned = { labels, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] };
    const newest = spec.template.metadata.name;
    if (!(await this.#ns.find('Deployment', newest))) await this.#createRevision(spec.template, owned);

    const revisions = await this.#ns.list('Deployment');
    const isReady = (revision: string) =>
      revisions.some((one) => one.metadata.name === revision && (one.status.readyReplicas || one.spec.replicas === 0));
    const holder = await this.#ns.find('Service', name);
    const mayRoute = !holder || holder.metadata.ownerReferences?.[0].uid === uid;
    const routed = mayRoute && spec.traffic.every(({ revisionName }: KubeObject) => isReady(revisionName));
    if (routed) {
      const { revisionName } = spec.traffic.find(({ percent }: KubeObject) => percent === 100);
      const route = { selector: { [REVISION]: revisionName }, ports: [{ port: 80, targetPort: 8080 }] };
      await this.#ns.apply({ kind: 'Service', metadata: { name, ...owned }, spec: route });
    }
    await api('PUT', pathOf(kinds.knativeService, metadata, 'status'), {
      apiVersion,
      kind,
      metadata: { name, resourceVersion },
      status: {
        observedGeneration: generation,
        latestReadyRevisionName: isReady(newest) ? newest : status?.latestReadyRevisionName,
        traffic: routed ? spec.traffic : status?.traffic,
        conditions: [{ type: 'RoutesReady', status: routed ? 'True' : 'Unknown' }],
      },
    });
  }

  async #createRevision({ metadata: { name, labels }, spec }: KubeObject, owned: object): Promise<void> {
    const containers = spec.containers.map((container: KubeObject) => ({
      ...container,
      env: [...container.env, { name: 'PORT', value: '8080' }],
    }));
    const template = { metadata: { labels: { ...labels, [REVISION]: name } }, spec: { ...spec, containers } };
    const selector = { matchLabels: { [REVISION]: name } };
    await this.#ns.apply({ kind: 'Deployment', metadata: { name, ...owned }, spec: { selector, template } });
  }
}
