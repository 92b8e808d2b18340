import type { Problem } from '../support/errors.ts';
import { cut } from '../support/text.ts';
import { findCondition, type ContainerExit, type ContainerStatus, type Pod } from './objects.ts';

/** The user that built images and build Jobs run as. */
export const APP_USER = 65532;

/** What the `restricted` Pod Security Standard asks of a container. */
export const restrictedContainer = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

/** `terminal` is set when waiting longer would not help. */
export type PodProblem = Problem & { terminal?: boolean };

/** One crash can be a dependency that is still starting. */
const CRASHES_TO_FAIL = 3;

export function lastExit({ state, lastState }: ContainerStatus): ContainerExit | undefined {
  return state?.terminated ?? lastState?.terminated;
}

/** Unlike the kubelet's count of restarts, this includes an exit that no restart has followed yet. */
export function exitCount(container: ContainerStatus): number {
  return container.restartCount + (lastExit(container) && !container.state?.running ? 1 : 0);
}

export function describeExit({ reason, exitCode }: ContainerExit): string {
  return reason === 'OOMKilled'
    ? 'runs out of memory; raise deploy.resources.limits.memory'
    : `exits with code ${exitCode}`;
}

function containerProblem(container: ContainerStatus): PodProblem | undefined {
  const { reason = '', message = '' } = container.state?.waiting ?? {};
  if (/ErrImage|ImagePull|InvalidImageName/.test(reason)) {
    const hopeless = /not found|InvalidImageName|unauthorized|authorization failed|denied|no match for platform/i.test(
      reason + message,
    );
    const cause = message.replace(/^Back-off pulling image "[^"]*": \w+: /, '');
    return {
      reason: 'ImagePullFailed',
      message: `the node cannot pull the image: ${cut(cause, 500)}`,
      terminal: hopeless,
    };
  }
  if (/^(CreateContainer|RunContainer)/.test(reason)) {
    return {
      reason,
      message: cut(message, 500),
      terminal: /couldn't find key|runAsNonRoot|no command specified/.test(message),
    };
  }
  const exit = lastExit(container);
  if (container.ready || !exit) return undefined;
  return {
    reason: 'CrashLoop',
    message: `the container is in a crash loop: it ${describeExit(exit)}`,
    terminal: exitCount(container) >= CRASHES_TO_FAIL,
  };
}

export function podProblem(pod: Pod): PodProblem | undefined {
  const scheduled = findCondition(pod, 'PodScheduled');
  if (scheduled?.status === 'False')
    return { reason: 'Unschedulable', message: `the pod is unschedulable: ${cut(scheduled.message ?? '', 500)}` };
  return pod.status.containerStatuses?.map(containerProblem).find(Boolean);
}

/** True when a quota or the nodes have no room, which ends when something else goes. */
export function lacksRoom({ message }: Pick<Problem, 'message'>): boolean {
  return /exceeded quota|status unknown for quota|Insufficient \S|Too many pods/.test(message);
}

/** True when a policy refuses a pod as it is, so that trying again will not help. */
export function isRefusedByPolicy(message: string): boolean {
  return /PodSecurity|denied|security context constraint/.test(message);
}

export function isReady(pod: Pod): boolean {
  return findCondition(pod, 'Ready')?.status === 'True';
}

export function isOver({ metadata, status }: Pod): boolean {
  return Boolean(metadata.deletionTimestamp) || status.phase === 'Failed' || status.phase === 'Succeeded';
}
