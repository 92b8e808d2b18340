import type { FunctionResource } from '../../crds/function.ts';
import { labels } from '../../crds/names.ts';
import type { Health, Problem } from '../../crds/observation.ts';
import type { Cluster } from '../clients/cluster.ts';
import { findCondition, type ContainerStatus, type Pod } from '../clients/objects.ts';
import { cut } from '../support/text.ts';
import type { Workload } from './dependent.ts';
import { deployment } from './dependents/deployment.ts';
import { isOwnedBy } from './ownership.ts';
import { scaleOf } from './world.ts';

/** `lasting` is set when waiting longer would not help. */
export type PodProblem = Problem & { lasting?: boolean };

/** One crash can be a dependency that is still starting. */
const CRASHES_TO_FAIL = 3;

function containerProblem({ ready, restartCount, state, lastState }: ContainerStatus): PodProblem | undefined {
  const { reason = '', message = '' } = state?.waiting ?? {};
  if (/ErrImage|ImagePull|InvalidImageName/.test(reason)) {
    const hopeless = /not found|InvalidImageName|unauthorized|authorization failed|denied|no match for platform/i.test(
      reason + message,
    );
    const cause = message.replace(/^Back-off pulling image "[^"]*": \w+: /, '');
    return {
      reason: 'ImagePullFailed',
      message: `the node cannot pull the image: ${cut(cause, 500)}`,
      lasting: hopeless,
    };
  }
  if (/^(CreateContainer|RunContainer)/.test(reason)) {
    return {
      reason,
      message: cut(message, 500),
      lasting: /couldn't find key|runAsNonRoot|no command specified/.test(message),
    };
  }
  const ending = state?.terminated ?? lastState?.terminated;
  if (ready || !ending) return undefined;
  const how =
    ending.reason === 'OOMKilled'
      ? 'runs out of memory; raise deploy.resources.limits.memory'
      : `exits with code ${ending.exitCode}`;
  const crashes = restartCount + (state?.running ? 0 : 1);
  return {
    reason: 'CrashLoop',
    message: `the container is in a crash loop: it ${how}`,
    lasting: crashes >= CRASHES_TO_FAIL,
  };
}

export function podProblem(pod: Pod): PodProblem | undefined {
  const scheduled = findCondition(pod, 'PodScheduled');
  if (scheduled?.status === 'False')
    return { reason: 'Unschedulable', message: `the pod is unschedulable: ${cut(scheduled.message ?? '', 500)}` };
  return pod.status.containerStatuses?.map(containerProblem).find(Boolean);
}

export function isReady(pod: Pod): boolean {
  return findCondition(pod, 'Ready')?.status === 'True';
}

/** A release's pods that are not on their way out. */
export function podsOf(cluster: Cluster, fn: FunctionResource, { name }: Pick<Workload, 'name'>): Pod[] {
  return cluster.pods.of(fn.metadata).filter(({ metadata, status }) => {
    return (
      metadata.labels?.[labels.workload] === name &&
      !metadata.deletionTimestamp &&
      status.phase !== 'Failed' &&
      status.phase !== 'Succeeded'
    );
  });
}

export function workloadProblem(cluster: Cluster, fn: FunctionResource, workload: Workload): PodProblem | undefined {
  const failure = findCondition(
    cluster.storeOf(deployment).get({ ...fn.metadata, name: workload.name }),
    'ReplicaFailure',
  );
  const message = failure?.message?.replace(/^pods "[^"]*" is/, 'the pod is') ?? '';
  if (failure?.status === 'True')
    return { reason: 'PodRefused', message: cut(message, 800), lasting: /PodSecurity|denied/.test(message) };
  return podsOf(cluster, fn, workload).map(podProblem).find(Boolean);
}

export function healthOf(cluster: Cluster, fn: FunctionResource, workload: Workload): Health {
  const pods = podsOf(cluster, fn, workload);
  const problem = workloadProblem(cluster, fn, workload);
  const waiting = [...cluster.owned].flatMap(([dependent, store]) =>
    store.of(fn.metadata).flatMap((live) => (isOwnedBy(live, fn) && dependent.notReady?.(live)) || []),
  );
  return {
    wanted: scaleOf(fn, workload.record).replicas,
    replicas: pods.length,
    readyReplicas: pods.filter(isReady).length,
    problem: problem && { reason: problem.reason, message: problem.message },
    waiting: waiting[0],
  };
}
