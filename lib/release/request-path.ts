// Which way a Function's requests take, and which pods still have some.
import type { Cluster } from '../kube/cluster.ts';
import { keyOf } from '../kube/names.ts';
import type { EndpointSlice } from '../kube/objects.ts';
import type { Store } from '../kube/store.ts';
import { RoutePorts } from '../router/ports.ts';
import type { ServingState } from '../serving/dependent.ts';
import { routerSlice, routerSliceName } from '../serving/dependents/router-slice.ts';
import { drainMilliseconds } from '../serving/pod.ts';
import { isOnKnative } from '../serving/scale.ts';

type Paths = Pick<ServingState, 'fn' | 'releases' | 'workloads' | 'serving' | 'canary'>;

/** How long after a promotion a call may still have gone to the release that it replaced. */
const LAG_MILLISECONDS = 2000;

const knownPorts = new WeakMap<Cluster, RoutePorts>();

function isFinishing(cluster: Cluster, { fn, releases, serving }: Paths, name: string): boolean {
  const own = releases.find(({ status }) => status.workload === name && (status.promotedAt ?? status.canary));
  if (!own) return false;
  // It was left when a newer release took over, or when it was withdrawn.
  const successor = releases.findLast(({ spec, status }) => spec.number > own.spec.number && status.promotedAt);
  const left =
    own.status.outcome === 'Succeeded' ? (successor ?? serving?.release)?.status.promotedAt : own.status.finishedAt;
  const leftAt = left ? Date.parse(left) : Date.now();
  if (Date.now() > leftAt + drainMilliseconds(own.spec.deploy)) return false;
  const mayBeCalled = cluster.invocations
    .of(fn.metadata)
    .some(({ status }) => status.phase === 'Running' && Date.parse(status.startedAt ?? '') < leftAt + LAG_MILLISECONDS);
  return (
    cluster.busyWorkloads.has(keyOf({ ...fn.metadata, name })) || (mayBeCalled && own.status.promotedAt !== undefined)
  );
}

export function requestPathOf(cluster: Cluster, paths: Paths): Omit<ServingState, keyof Paths | 'recovering'> {
  const { fn, releases, workloads, serving, canary } = paths;
  const slices = cluster.storeOf(routerSlice) as unknown as Store<EndpointSlice>;
  const slice = slices.get({ ...fn.metadata, name: routerSliceName(fn.metadata.name) });
  const ports = knownPorts.get(cluster) ?? new RoutePorts(slices);
  knownPorts.set(cluster, ports);
  const isRouted = serving && !isOnKnative(serving.release) && (serving.requests ?? canary ?? fn.spec.rollout.canary);
  const endpoints = slice ? cluster.endpointSlices.of(fn.metadata).flatMap((one) => one.endpoints ?? []) : [];
  const isOwnPod = ({ targetRef, conditions }: (typeof endpoints)[number]): boolean =>
    Boolean(conditions?.ready && targetRef?.name.startsWith(`${serving?.name}-`));
  // The wider selector takes in every pod, so all of them must be verified.
  const isVerified = workloads.every(({ release }) => release.status.promotedAt && release.status.weight === 100);
  const { overlapUntil = '' } = releases.find(({ status }) => status.promotedAt)?.status ?? {};
  return {
    router: isRouted
      ? { port: ports.portFor(fn.metadata.uid, slice), isReady: Boolean(slice?.endpoints?.length) }
      : undefined,
    overlapping: isVerified && Date.now() < Date.parse(overlapUntil),
    selectsPods: !serving?.replicas || isOnKnative(serving.release) || endpoints.some(isOwnPod),
    isFinishing: (name) => isFinishing(cluster, paths, name),
  };
}
