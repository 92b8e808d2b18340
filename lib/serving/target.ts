import type { FunctionResource } from '../../crds/function.ts';
import type { Cluster } from '../kube/cluster.ts';
import { findCondition, type Pod } from '../kube/objects.ts';
import { survey } from '../router/routers.ts';
import type { ServingState, Workload } from './dependent.ts';
import { deployment } from './dependents/deployment.ts';
import { knativeService, revisionName } from './dependents/knative.ts';
import { routeText } from './dependents/router-slice.ts';
import { readyPodsOf } from './health.ts';
import { portOf } from './pod.ts';
import type { Destination } from './request.ts';
import { isOnKnative } from './scale.ts';

/** What runs a function's pods and routes requests to them. Its objects are dependents like any other. */
export interface Target {
  /** True when traffic could move to the workload without a gap. */
  isRoutable(cluster: Cluster, fn: FunctionResource, workload: Workload): boolean;
  /** True when traffic has reached the workload. */
  hasMoved(cluster: Cluster, state: ServingState, workload: Workload): boolean | Promise<boolean>;
  /** Where to look when traffic does not move. */
  whenStuck: string;
  /** Where an Invocation goes. `undefined` while there is nothing to call. */
  destination(cluster: Cluster, fn: FunctionResource, workload: Workload): Destination | undefined;
}

const deploymentTarget: Target = {
  // Kubernetes' controllers share one view of pods, which can lag after an outage. Were the Service to move before
  // they count the new pods as ready, they would leave it with no endpoints.
  isRoutable: (cluster, fn, { name, replicas }) =>
    Number(cluster.storeOf(deployment).get({ ...fn.metadata, name })?.status?.readyReplicas ?? 0) >= replicas,
  async hasMoved(cluster, state, workload) {
    const { fn, router, overlapping } = state;
    if (router) {
      const { routes, reports, isComplete } = await survey(cluster.routers, fn.metadata);
      cluster.noteBusy(reports);
      return router.isReady && isComplete && routes.every((route) => route === routeText(state));
    }
    const ready = new Set(readyPodsOf(cluster, fn, workload).map(({ metadata }) => metadata.name));
    const endpoints = cluster.endpointSlices.of(fn.metadata).flatMap((slice) => slice.endpoints ?? []);
    const listed = endpoints.some(({ targetRef, conditions }) => conditions?.ready && ready.has(targetRef?.name ?? ''));
    return !overlapping && (listed || workload.replicas === 0);
  },
  whenStuck:
    'check that the new pods stay ready, and the routers beside the operator if it scales by requests or has a canary',
  destination: (cluster, fn, workload) => toPod(fn, workload, readyPodsOf(cluster, fn, workload)),
};

function knativeRoutesTo(cluster: Cluster, fn: FunctionResource, workload: Workload): boolean {
  const live = cluster.storeOf(knativeService).get(fn.metadata);
  const traffic = (live?.status?.traffic ?? []) as { revisionName: string; percent: number }[];
  const moved = traffic.some((share) => share.revisionName === revisionName(fn, workload) && share.percent === 100);
  return moved && findCondition(live, 'RoutesReady')?.status === 'True';
}

const knativeTarget: Target = {
  isRoutable: (cluster, fn, workload) =>
    cluster.storeOf(knativeService).get(fn.metadata)?.status?.latestReadyRevisionName === revisionName(fn, workload) ||
    knativeRoutesTo(cluster, fn, workload),
  hasMoved: (cluster, { fn }, workload) => knativeRoutesTo(cluster, fn, workload),
  whenStuck: "check the Knative Service's conditions",
  // Knative must see the request, to scale from zero and to count it.
  destination: (_cluster, fn, { release }) => ({
    host: serviceHost(fn),
    port: 80,
    authority: serviceHost(fn),
    shared: true,
    format: release.status.artifact?.format,
  }),
};

export function targetOf({ release }: Workload): Target {
  return isOnKnative(release) ? knativeTarget : deploymentTarget;
}

export function serviceHost({ metadata: { name, namespace } }: FunctionResource): string {
  return `${name}.${namespace}.svc`;
}

/** Goes straight to a pod. A new release has no Service yet, and a woken one need not wait for the proxy. */
export function toPod(fn: FunctionResource, { release, template }: Workload, pods: Pod[]): Destination | undefined {
  const host = pods[Math.floor(Math.random() * pods.length)]?.status.podIP;
  if (!host) return undefined;
  return { host, port: portOf(template), authority: serviceHost(fn), format: release.status.artifact?.format };
}
