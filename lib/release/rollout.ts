// What the steps that work with a release's pods share.

import type { ReleaseStatus } from '../../crds/release.ts';
import { lastWarning } from '../kube/logs.ts';
import { isReady, lacksRoom } from '../kube/pods.ts';
import type { ServingState, Workload } from '../serving/dependent.ts';
import { functionContainer, healthOf, podsOf } from '../serving/health.ts';
import { awaitListeningProblem, lastListeningProblem, type Starting } from '../serving/listening.ts';
import { withPodLog } from '../serving/pod-log.ts';
import { targetOf } from '../serving/target.ts';
import { milliseconds } from '../support/duration.ts';
import { terminal, transient } from '../support/errors.ts';
import type { Step } from '../support/step.ts';
import type { ReleaseServices } from './services.ts';
import { servingStateOf, workloadFor } from './serving-state.ts';

/** Keeps the dependents right, on each change, until the check returns something. */
export function repairUntil<T>(
  { cluster, repairs }: ReleaseServices,
  step: Step,
  check: (state: ServingState, workload: Workload) => T | undefined | Promise<T | undefined>,
): Promise<T> {
  const { metadata } = step.fn;
  return cluster.until(metadata, step.signal, async () => {
    const trouble = await repairs.run(metadata);
    if (trouble?.essential) throw trouble.error;
    const state = servingStateOf(cluster, cluster.functions.get(metadata) ?? step.fn);
    const workload = workloadFor(state, step.release);
    return workload && check(state, workload);
  });
}

/** Why pods that are not ready should be given up on, for now or for good. */
async function notReadyError(services: ReleaseServices, { fn, release }: Step, workload: Workload): Promise<Error> {
  const { cluster } = services;
  let { problem } = healthOf(cluster, fn, workload);
  if (problem && !problem.terminal && (problem.reason === 'ImagePullFailed' || lacksRoom(problem)))
    return transient(problem.reason, problem.message);
  const pod = podsOf(cluster, fn, workload).find((one) => !isReady(one));
  problem ??= pod && (await lastListeningProblem(cluster.kube, { pod, template: workload.template }));
  const warning = !problem && pod ? await lastWarning(cluster.kube, pod.metadata) : undefined;
  const cause =
    problem?.message ?? warning ?? (pod ? 'they did not pass their probe' : 'no pod that started took a connection');
  const late = problem?.terminal ? '' : `the pods were not ready within deploy.timeout (${fn.spec.deploy.timeout}): `;
  return terminal(problem?.reason ?? 'NotReady', await withPodLog(services, fn, release, pod, late + cause));
}

/** Waits until the release's pods could take traffic. `isAlive` is a last look at pods that count as ready. */
export function awaitReadyPods(
  services: ReleaseServices,
  step: Step,
  isAlive: (state: ServingState, workload: Workload) => boolean | Promise<boolean> = () => true,
): Promise<Workload> {
  const { cluster } = services;
  const deadline = Date.now() + milliseconds(step.fn.spec.deploy.timeout);
  return repairUntil(services, step, async (state, workload) => {
    const { readyReplicas, problem } = healthOf(cluster, state.fn, workload);
    const isReadyNow = readyReplicas >= workload.replicas && targetOf(workload).isRoutable(cluster, state.fn, workload);
    if (isReadyNow && (await isAlive(state, workload))) return workload;
    if (!problem?.terminal && Date.now() < deadline) return undefined;
    throw await notReadyError(services, step, workload);
  });
}

/** Like `awaitReadyPods`, but gives up early on a server that listens where no request will reach it. */
export async function awaitNewPods(services: ReleaseServices, step: Step): Promise<Workload> {
  const over = new AbortController();
  const watched = { ...step, signal: AbortSignal.any([step.signal, over.signal]) };
  try {
    return await Promise.race([awaitReadyPods(services, watched), rejectUnreachable(services, watched)]);
  } finally {
    over.abort();
  }
}

async function rejectUnreachable(services: ReleaseServices, { fn, release, signal }: Step): Promise<never> {
  const { cluster } = services;
  const findStarting = (): Starting | undefined => {
    const workload = workloadFor(servingStateOf(cluster, cluster.functions.get(fn.metadata) ?? fn), release);
    const pods = workload ? podsOf(cluster, fn, workload) : [];
    // One ready pod shows that the code listens where it should.
    const pod = pods.some(isReady) ? undefined : pods.find((one) => functionContainer(one)?.state?.running);
    return workload && pod && { pod, template: workload.template };
  };
  const { pod, problem } = await awaitListeningProblem(cluster.kube, findStarting, signal).catch((error: unknown) => {
    // A timer wraps the reason, and Temporal knows a cancellation only by that.
    signal.throwIfAborted();
    throw error;
  });
  throw terminal(problem.reason, await withPodLog(services, fn, release, pod, problem.message));
}

/** Writes to the Release in mid-step, where other work depends on the change. A release that was stopped stays as it is. */
export async function saveProgress(
  { records }: ReleaseServices,
  step: Step,
  change: Partial<ReleaseStatus>,
): Promise<void> {
  const saved = await records.update(step.release, ({ status }) =>
    status.outcome ? undefined : { ...step.result, ...change },
  );
  if (!saved || saved.status.outcome) throw transient('Stopped', 'the release was cancelled or replaced');
  step.release = saved;
}

/** Fails a release whose container has exited since its pods became ready. Returns the count of exits. */
export async function failIfCrashed(services: ReleaseServices, { fn, release }: Step, when: string): Promise<number> {
  const { cluster } = services;
  const workload = workloadFor(servingStateOf(cluster, fn), release);
  const { crashes = 0, lastCrash } = workload ? healthOf(cluster, fn, workload) : {};
  if (!lastCrash || crashes <= (release.status.crashes ?? crashes)) return crashes;
  const pod = cluster.pods.get({ ...fn.metadata, name: lastCrash.pod });
  throw terminal(
    'Crashed',
    await withPodLog(services, fn, release, pod, `the container crashed ${when}: it ${lastCrash.how}`),
  );
}
