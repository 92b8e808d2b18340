import type { Services } from '../../activities/services.ts';
import type { FunctionResource } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import { tolerate } from '../../lib/kube/client.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { keyOf, refOf } from '../../lib/kube/names.ts';
import type { News } from '../../lib/release/reconciler.ts';
import { servingStateOf } from '../../lib/release/serving-state.ts';
import { DRAINING_ANNOTATION, type Report } from '../../lib/router/protocol.ts';
import { survey } from '../../lib/router/routers.ts';
import { trafficSummary } from '../../lib/router/summary.ts';
import { scaleByRequests, type Demand } from '../../lib/serving/autoscaler.ts';
import type { Workload } from '../../lib/serving/dependent.ts';
import { deployment } from '../../lib/serving/dependents/deployment.ts';
import { routerSlice } from '../../lib/serving/dependents/router-slice.ts';
import { podsOf } from '../../lib/serving/health.ts';
import { hashOf } from '../../lib/support/hash.ts';

/** A busy Function's counts go into its status this often, or less often when many are busy. */
const STATUS_MILLISECONDS = { least: 10_000, forEach: 200 };

const [[COST = '', DRAINING] = []] = Object.entries(DRAINING_ANNOTATION);

/** Reads the routers' counts, scales by them, and shows them in the status. Only waking is the routers' own job. */
export class TrafficWatcher {
  readonly #services: Services;
  readonly #tell: (ref: Ref, news: News) => void;
  /** By Deployment. */
  #demand = new Map<string, Demand>();
  /** By Function. */
  #shownAt = new Map<string, number>();

  constructor(services: Services, tell: (ref: Ref, news: News) => void) {
    this.#services = services;
    this.#tell = tell;
  }

  async tick(): Promise<void> {
    const { cluster } = this.#services;
    if (cluster.storeOf(routerSlice).size === 0) return cluster.busyWorkloads.clear();
    const { reports, isComplete } = await survey(cluster.routers);
    if (isComplete) cluster.busyWorkloads.clear();
    cluster.noteBusy(reports);
    const active = Map.groupBy(reports, ({ namespace, function: name }) => keyOf({ namespace, name }));
    const [demand, shownAt] = [this.#demand, this.#shownAt];
    this.#demand = new Map();
    this.#shownAt = new Map();
    const pause = Math.max(STATUS_MILLISECONDS.least, active.size * STATUS_MILLISECONDS.forEach);
    await Promise.all(
      [...active].map(async ([key, own]) => {
        const fn = cluster.functions.get(refOf(key));
        if (!fn) return;
        const traffic = trafficSummary(own);
        const isDue =
          isComplete &&
          traffic &&
          Date.now() - (shownAt.get(key) ?? 0) > pause &&
          hashOf(traffic) !== hashOf(fn.status.traffic);
        if (isDue) this.#tell(fn.metadata, { traffic });
        this.#shownAt.set(key, isDue ? Date.now() : (shownAt.get(key) ?? 0));
        const { serving, canary } = servingStateOf(cluster, fn);
        for (const workload of [serving, canary])
          if (workload) await this.#scale(fn, workload, own, isComplete, demand);
      }),
    );
  }

  async #scale(
    fn: FunctionResource,
    workload: Workload,
    all: Report[],
    isComplete: boolean,
    earlier: Map<string, Demand>,
  ): Promise<void> {
    const { cluster } = this.#services;
    const { name, requests, release, least = 0 } = workload;
    const ref = { namespace: fn.metadata.namespace, name };
    const live = cluster.storeOf(deployment).get(ref);
    if (!requests || !live) return;
    const pods = podsOf(cluster, fn, workload);
    const invocations = cluster.invocations.of(fn.metadata);
    // Invocations go straight to pods, and a pod that has just started or taken traffic has had no time to be used.
    const uses = [
      release.status.promotedAt,
      ...invocations.map(({ status }) => status.finishedAt),
      ...pods.map(({ metadata }) => metadata.creationTimestamp),
    ];
    const lastUse = uses.reduce((latest, time) => Math.max(latest, Date.parse(time ?? '') || 0), 0);
    const replicas = Number(live.spec?.replicas);
    const now = Date.now();
    const scaling = scaleByRequests(
      { ...requests, min: Math.max(requests.min, least) },
      {
        now,
        replicas,
        pods: pods.map(({ metadata }) => ({
          name: metadata.name,
          isDraining: metadata.annotations?.[COST] === DRAINING,
        })),
        reports: [
          ...all.filter((report) => report.workload === name),
          { open: 0, idleMilliseconds: now - lastUse, pods: {} },
        ],
        isComplete: isComplete && invocations.every(({ status }) => status.finishedAt),
      },
      earlier.get(keyOf(ref)),
    );
    this.#demand.set(keyOf(ref), scaling.demand);
    for (const { metadata } of pods) {
      const drains = scaling.draining.includes(metadata.name);
      if (drains === (metadata.annotations?.[COST] === DRAINING)) continue;
      await cluster.kube
        .patch(kinds.pod, metadata, { metadata: { annotations: { [COST]: drains ? DRAINING : null } } })
        .catch(tolerate(404));
    }
    if (scaling.replicas === replicas) return;
    const patch = {
      metadata: { resourceVersion: live.metadata.resourceVersion },
      spec: { replicas: scaling.replicas },
    };
    await cluster.kube.patch(kinds.deployment, ref, patch, 'scale').catch(tolerate(404, 409));
  }
}
