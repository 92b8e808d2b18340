import type { Report, RouteTarget } from '../../lib/router/protocol.ts';
import { Endpoint } from './endpoint.ts';
import type { RoutedPod } from './pod.ts';
import { Tally } from './tally.ts';

/** One release's pods. */
export class Backend {
  readonly tally = new Tally();
  target: RouteTarget;
  lastUsed = performance.now();
  /** By the pod's uid. */
  readonly #endpoints = new Map<string, { name: string; endpoint: Endpoint }>();
  #list: Endpoint[] = [];
  #turn = 0;

  constructor(target: RouteTarget) {
    this.target = target;
  }

  get open(): number {
    return this.#list.reduce((sum, { open }) => sum + open, 0);
  }

  get endpoints(): Endpoint[] {
    return this.#list;
  }

  /** A pod that has gone stays listed while it has open requests. */
  setPods(pods: RoutedPod[]): void {
    for (const pod of pods) {
      const { metadata, status, port } = pod;
      if (status.podIP && port && !this.#endpoints.has(metadata.uid))
        this.#endpoints.set(metadata.uid, { name: metadata.name, endpoint: new Endpoint(pod, status.podIP, port) });
    }
    const byUid = new Map(pods.map((pod) => [pod.metadata.uid, pod]));
    for (const [uid, { endpoint }] of this.#endpoints) {
      endpoint.update(byUid.get(uid));
      if (byUid.has(uid) || endpoint.open > 0) continue;
      endpoint.close();
      this.#endpoints.delete(uid);
    }
    this.#list = [...this.#endpoints.values()].map(({ endpoint }) => endpoint);
  }

  /** The pod with the fewest open requests, and among those the next in turn. One that drains is the last resort. */
  choose(now: number): Endpoint | undefined {
    const list = this.#list;
    const start = this.#turn++;
    let best: Endpoint | undefined;
    for (let offset = 0; offset < list.length; offset++) {
      const one = list[(start + offset) % list.length];
      if (!one?.isUsable(now)) continue;
      const isBetter = !best || (one.isDraining === best.isDraining ? one.open < best.open : best.isDraining);
      if (isBetter) best = one;
    }
    return best;
  }

  report(held: number): Omit<Report, 'namespace' | 'function'> {
    const pods = [...this.#endpoints.values()].map(
      ({ name, endpoint }) => [name, { open: endpoint.open, draining: endpoint.isDraining }] as const,
    );
    const open = this.open + held;
    return {
      workload: this.target.workload,
      release: this.target.release,
      open,
      idleMilliseconds: open > 0 ? 0 : Math.round(performance.now() - this.lastUsed),
      pods: Object.fromEntries(pods),
      counts: this.tally.counts,
      window: this.tally.window,
    };
  }
}
