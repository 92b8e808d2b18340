import { request } from 'node:http';
import type { Services } from '../../activities/services.ts';
import type { FunctionResource } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { labels } from '../../lib/kube/names.ts';
import type { Pod } from '../../lib/kube/objects.ts';
import { releasesOf, servingStateOf } from '../../lib/release/serving-state.ts';
import { deployment } from '../../lib/serving/dependents/deployment.ts';
import { hasOpenConnections } from '../../lib/serving/listeners.ts';

/** An entry point drains for ten seconds after each call. */
const TELL_MILLISECONDS = 5000;
/** Kubernetes' usual grace period. A pod that is still there by then and has no client is ignoring its signal. */
const GRACE_MILLISECONDS = 30_000;
const CHECK_MILLISECONDS = 5000;

/** Sees pods out that no longer get new connections. */
export class Drainer {
  readonly #services: Services;
  readonly #lookAt: (fn: Ref) => void;
  /** By the pod's uid. */
  #last = new Map<string, { told: number; checked: number }>();

  constructor(services: Services, lookAt: (fn: Ref) => void) {
    this.#services = services;
    this.#lookAt = lookAt;
  }

  tick(): void {
    const { cluster } = this.#services;
    const last = this.#last;
    this.#last = new Map();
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
        const times = last.get(pod.metadata.uid) ?? { told: 0, checked: 0 };
        this.#last.set(pod.metadata.uid, times);
        const workload = pod.metadata.labels?.[labels.workload];
        const isWanted = state?.workloads.some(({ name }) => name === workload);
        const isInUse = workload === state?.serving?.name || state?.overlapping;
        if (pod.metadata.deletionTimestamp ?? !isInUse) void this.#seeOut(fn, pod, times).catch(() => undefined);
        // Its Deployment was kept for open requests, and nothing else tells of their end.
        if (fn && !isWanted && !pod.metadata.deletionTimestamp) this.#lookAt(fn.metadata);
      }
    }
  }

  async #seeOut(fn: FunctionResource | undefined, pod: Pod, times: { told: number; checked: number }): Promise<void> {
    const { cluster } = this.#services;
    const { metadata, status, spec } = pod;
    const own = fn
      ? releasesOf(cluster, fn).filter((one) => one.status.workload === metadata.labels?.[labels.workload])
      : [];
    const served = own.find((release) => release.status.promotedAt)?.status;
    if (served?.artifact?.drains && Date.now() - times.told > TELL_MILLISECONDS) {
      times.told = Date.now();
      const call = {
        method: 'OPTIONS',
        headers: { 'funcflow-drain': metadata.uid },
        signal: AbortSignal.timeout(2000),
      };
      request({ host: status.podIP, port: spec.port, agent: false, ...call }, (answer) => answer.destroy())
        .on('error', () => undefined)
        .end();
    }
    const grace = (metadata.deletionGracePeriodSeconds ?? 0) * 1000;
    const waited = Date.now() - (Date.parse(metadata.deletionTimestamp ?? '') - grace);
    if (!(waited > GRACE_MILLISECONDS && grace > GRACE_MILLISECONDS) || Date.now() - times.checked < CHECK_MILLISECONDS)
      return;
    times.checked = Date.now();
    if (await hasOpenConnections(cluster.kube, pod, spec.port ?? 0)) return;
    await cluster.kube.delete(kinds.pod, metadata, { gracePeriodSeconds: 1 });
  }
}
