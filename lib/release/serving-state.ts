import type { FunctionResource } from '../../crds/function.ts';
import type { Release } from '../../crds/release.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isOwnedBy } from '../kube/ownership.ts';
import type { ServingState, Workload } from '../serving/dependent.ts';
import { deployment } from '../serving/dependents/deployment.ts';
import { scaleOf } from '../serving/scale.ts';
import { candidateRelease, hasTraffic, isReleased, servingRelease } from './history.ts';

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
  const liveReplicas = (name = ''): number =>
    Number(cluster.storeOf(deployment).get({ ...fn.metadata, name })?.spec?.replicas ?? 0);
  const isCalled = cluster.invocations.of(fn.metadata).some((invocation) => !invocation.status.finishedAt);
  const candidate = candidateRelease(releases);

  function workloadOf(release: Release): Workload {
    const { workload: name = '', template = {} } = release.status;
    const { replicas, autoscale } = scaleOf(fn, release);
    // Even at zero replicas, a gate and an Invocation need a pod to call.
    const isGated = name === candidate?.status.workload && candidate.spec.steps.includes('invoke');
    const needsPod = isGated || (isCalled && (release === serving || release === candidate));
    // The autoscaler owns the count, and a new release starts at the size that is serving.
    const scaled = autoscale ? liveReplicas(name) || liveReplicas(serving?.status.workload) : 0;
    return { name, release, template, autoscale, replicas: scaled || Math.max(replicas, needsPod ? 1 : 0) };
  }

  // Releases that share their pods have one workload between them: the serving one's, else the newest's.
  const byName = Map.groupBy(releases.filter(hasPods), ({ status }) => status.workload);
  const workloads = [...byName.values()].flatMap((sharing) =>
    (serving && sharing.includes(serving) ? [serving] : sharing.slice(0, 1)).map(workloadOf),
  );
  const inUse = workloads.find(({ release }) => release === serving);
  return { fn, releases, workloads, serving: inUse, recovering: cluster.recovering };
}

export function workloadFor({ workloads }: ServingState, { status }: Release): Workload | undefined {
  return workloads.find(({ name }) => name === status.workload);
}
