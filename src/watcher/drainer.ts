import { request } from 'node:http';
import type { Services } from '../../activities/services.ts';
import type { FunctionResource } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import { labels } from '../../lib/kube/names.ts';
import type { Pod } from '../../lib/kube/objects.ts';
import { releasesOf, servingStateOf } from '../../lib/release/serving-state.ts';
import { deployment } from '../../lib/serving/dependents/deployment.ts';

/** An entry point drains for ten seconds after each call. */
const TELL_MILLISECONDS = 5000;

/** Sees pods out that no longer get new connections. */
export class Drainer {
  readonly #services: Services;
  readonly #lookAt: (fn: Ref) => void;
  /** When each pod was last told to drain, by its uid. */
  #toldAt = new Map<string, number>();

  constructor(services: Services, lookAt: (fn: Ref) => void) {
    this.#services = services;
    this.#lookAt = lookAt;
  }

  tick(): void {
    const { cluster } = this.#services;
    const earlier = this.#toldAt;
    this.#toldAt = new Map();
    const running = cluster.pods
      .all()
      .filter(({ metadata, status }) => metadata.labels?.[labels.workload] && status.podIP);
    for (const [, pods] of Map.groupBy(
      running,
      ({ metadata }) => `${metadata.namespace}/${metadata.labels?.[labels.function]}`,
    )) {
      const ref = pods[0] && cluster.pods.functionOf(pods[0]);
      const fn = ref && cluster.functions.get(ref);
      const isQuiet =
        fn &&
        cluster.storeOf(deployment).of(fn.metadata).length === 1 &&
        pods.every(({ metadata }) => !metadata.deletionTimestamp);
      if (isQuiet) continue;
      const state = fn && servingStateOf(cluster, fn);
      for (const pod of pods) {
        const workload = pod.metadata.labels?.[labels.workload];
        const isWanted = state?.workloads.some(({ name }) => name === workload);
        const isInUse = workload === state?.serving?.name || state?.overlapping;
        const toldAt = earlier.get(pod.metadata.uid) ?? 0;
        const isDue = fn && (pod.metadata.deletionTimestamp ?? !isInUse) && Date.now() - toldAt > TELL_MILLISECONDS;
        this.#toldAt.set(pod.metadata.uid, isDue && this.#tell(fn, pod) ? Date.now() : toldAt);
        // Its Deployment was kept for open requests, and nothing else tells of their end.
        if (fn && !isWanted && !pod.metadata.deletionTimestamp) this.#lookAt(fn.metadata);
      }
    }
  }

  /** Returns false for a pod that has no entry point to tell, or never had traffic. */
  #tell(fn: FunctionResource, { metadata, status, spec }: Pod): boolean {
    const served = releasesOf(this.#services.cluster, fn).find(
      (release) => release.status.workload === metadata.labels?.[labels.workload] && release.status.promotedAt,
    );
    if (!served?.status.artifact?.drains) return false;
    const call = { method: 'OPTIONS', headers: { 'funcflow-drain': metadata.uid }, signal: AbortSignal.timeout(2000) };
    request({ host: status.podIP, port: spec.port, agent: false, ...call }, (answer) => answer.destroy())
      .on('error', () => undefined)
      .end();
    return true;
  }
}
