import type { FunctionResource } from '../../crds/function.ts';
import type { Cluster } from '../kube/cluster.ts';
import { labels } from '../kube/names.ts';
import { findCondition, type ContainerStatus, type Pod } from '../kube/objects.ts';
import {
  describeExit,
  exitCount,
  isOver,
  isReady,
  isRefusedByPolicy,
  lastExit,
  podProblem,
  type PodProblem,
} from '../kube/pods.ts';
import { cut } from '../support/text.ts';
import type { Workload } from './dependent.ts';
import { deployment } from './dependents/deployment.ts';
import { FUNCTION_CONTAINER } from './pod.ts';
import { scaleOf } from './scale.ts';

export interface Crash {
  pod: string;
  at: string;
  /** Such as `exits with code 1`. */
  how: string;
}

export interface Health {
  /** How many ready pods the spec calls for at the least. */
  wanted: number;
  /** True when a request starts it from zero. */
  wakes?: boolean;
  replicas: number;
  readyReplicas: number;
  /** How often the containers of its pods have exited. */
  crashes: number;
  lastCrash?: Crash;
  /** Why pods are missing or not ready. */
  problem?: PodProblem;
}

/** A workload's pods that are not on their way out. */
export function podsOf(cluster: Cluster, fn: FunctionResource, { name }: Pick<Workload, 'name'>): Pod[] {
  return cluster.pods.of(fn.metadata).filter((pod) => pod.metadata.labels?.[labels.workload] === name && !isOver(pod));
}

export function readyPodsOf(cluster: Cluster, fn: FunctionResource, workload: Workload): Pod[] {
  return podsOf(cluster, fn, workload).filter(isReady);
}

export function functionContainer(pod: Pod): ContainerStatus | undefined {
  return pod.status.containerStatuses?.find(({ name }) => name === FUNCTION_CONTAINER);
}

function refusedPod(cluster: Cluster, fn: FunctionResource, { name }: Workload): PodProblem | undefined {
  const failure = findCondition(cluster.storeOf(deployment).get({ ...fn.metadata, name }), 'ReplicaFailure');
  if (failure?.status !== 'True') return undefined;
  const message = failure.message?.replace(/^pods "[^"]*" is/, 'the pod is') ?? '';
  return { reason: 'PodRefused', message: cut(message, 800), terminal: isRefusedByPolicy(message) };
}

function crashOf(pod: Pod): (Crash & { count: number })[] {
  const container = functionContainer(pod);
  const exit = container && lastExit(container);
  if (!exit) return [];
  return [{ pod: pod.metadata.name, at: exit.finishedAt ?? '', how: describeExit(exit), count: exitCount(container) }];
}

export function healthOf(cluster: Cluster, fn: FunctionResource, workload: Workload): Health {
  const pods = podsOf(cluster, fn, workload);
  const crashes = pods.flatMap(crashOf).sort((a, b) => b.at.localeCompare(a.at));
  return {
    wanted: scaleOf(fn, workload.release).replicas,
    wakes: workload.requests?.min === 0,
    replicas: pods.length,
    readyReplicas: pods.filter(isReady).length,
    crashes: crashes.reduce((sum, { count }) => sum + count, 0),
    lastCrash: crashes[0],
    problem: refusedPod(cluster, fn, workload) ?? pods.map(podProblem).find(Boolean),
  };
}
