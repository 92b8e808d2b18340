import type { FunctionResource } from '../../crds/function.ts';
import type { Release } from '../../crds/release.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isOwnedBy } from '../kube/ownership.ts';
import type { ServingState, Workload } from '../serving/dependent.ts';
import { deployment } from '../serving/dependents/deployment.ts';
import { scaleOf } from '../serving/scale.ts';
import { candidateRelease, hasTraffic, isReleased, servingRelease } from './history.ts';
import { requestPathOf } from './request-path.ts';

/** A Function's Releases, newest first. */
export function releasesOf(cluster: Cluster, fn: FunctionResource): Release[] {
  return cluster.releases
    .of(fn.metadata)
    .filter((release) => isOwnedBy(release, fn))
    .sort((a, b) => b.spec.number - a.spec.number);
}

/** A release has pods from its deploy step until it has been retired or undone. */
function hasPods(release: Release): boolean {
  const { template, finishedAt, undone, outcome } = release.status;
  const isTried = !outcome && !isReleased(release);
  // The undo reads a failed pod's log before it removes the pod.
  const awaitsUndo = outcome !== undefined && !finishedAt && !undone;
  return template !== undefined && (hasTraffic(release) || isTried || awaitsUndo);
}

/** Derives what should run from the Releases and the stores. */
export function servingStateOf(
  cluster: Cluster,
  fn: FunctionResource,
  releases = releasesOf(cluster, fn),
): ServingState {
  const serving = servingRelease(releases);
  const liveReplicas = (name = ''): number | undefined =>
    cluster.storeOf(deployment).get({ ...fn.metadata, name })?.spec?.replicas as number | undefined;
  const isCalled = cluster.invocations.of(fn.metadata).some((invocation) => !invocation.status.finishedAt);
  const candidate = candidateRelease(releases);

  function workloadOf(release: Release): Workload {
    const { workload: name = '', template = {} } = release.status;
    const { replicas, autoscale, requests } = scaleOf(fn, release);
    // Even at zero replicas, a gate and an Invocation need a pod to call, and a release that will sleep must be seen to start.
    const isTried =
      name === candidate?.status.workload &&
      (candidate.spec.steps.includes('invoke') || (requests && release === candidate));
    const least = isTried || (isCalled && (release === serving || release === candidate)) ? 1 : 0;
    const common = { name, release, template, autoscale, requests, least };
    // An autoscaler owns the count, and a new release starts at the size that is serving.
    const [own, inUse] = [liveReplicas(name), liveReplicas(serving?.status.workload)];
    if (requests) return { ...common, replicas: Math.max(replicas, least, own ?? Math.min(inUse ?? 0, requests.max)) };
    const scaled = autoscale ? [own, inUse].find(Boolean) : undefined;
    return { ...common, replicas: scaled ?? Math.max(replicas, least) };
  }

  // Releases that share their pods have one workload between them: the serving one's, else the newest's.
  const byName = Map.groupBy(releases.filter(hasPods), ({ status }) => status.workload);
  const workloads = [...byName.values()].flatMap((sharing) =>
    (serving && sharing.includes(serving) ? [serving] : sharing.slice(0, 1)).map(workloadOf),
  );
  const inUse = workloads.find(({ release }) => release === serving);
  const canary = workloads.find(({ release }) => release === candidate && release.status.weight);
  const paths = { fn, releases, workloads, serving: inUse, canary };
  return { ...paths, ...requestPathOf(cluster, paths), recovering: cluster.recovering };
}

export function workloadFor({ workloads }: ServingState, { status }: Release): Workload | undefined {
  return workloads.find(({ name }) => name === status.workload);
}
