import { milliseconds } from '../../crds/duration.ts';
import type { FunctionResource } from '../../crds/function.ts';
import { ABSENT, missingInput, podInputs, specInputs } from '../clients/inputs.ts';
import { lastWarning, logTail } from '../clients/logs.ts';
import type { Pod } from '../clients/objects.ts';
import type { Services } from '../services.ts';
import type { Step } from '../step.ts';
import { lasting, passing } from '../support/faults.ts';
import { lastLines } from '../support/text.ts';
import { prebuiltArtifact } from './artifact.ts';
import { converge } from './converge.ts';
import type { Workload, World } from './dependent.ts';
import { deploymentIsReady } from './dependents/deployment.ts';
import { revisionIsReady } from './dependents/knative.ts';
import { isReady, podsOf, workloadProblem } from './health.ts';
import { CONTAINER } from './pod.ts';
import { cachedRecord, readRecord, saveRecord, type ReleaseRecord } from './record.ts';
import { fetchRecords, worldOf } from './world.ts';

/** Starts the release's pods beside the serving ones, and waits until they are ready. They get no traffic. */
export async function deploy(services: Services, step: Step): Promise<void> {
  const { fn, release, findings } = step;
  await fetchRecords(services.cluster, fn);
  const record = cachedRecord(services.cluster, fn, release.number) ?? (await recordRelease(services, step));
  Object.assign(findings, { image: record.artifact.image, config: record.config });
  const missing = podInputs(record.settings, true).find((input) => record.config[input] === ABSENT);
  if (missing) throw missingInput(fn.metadata.namespace, missing);
  await awaitCandidate(services, step);
}

async function recordRelease(services: Services, step: Step): Promise<ReleaseRecord> {
  const { fn, release } = step;
  if (!release.reuses && fn.spec.image) return saveRecord(services, step, await prebuiltArtifact(services, step));
  const earlier = await readRecord(services.cluster, fn, release.reuses ?? release.number);
  if (!earlier) throw lasting('RecordLost', "the release's record, a ControllerRevision, was deleted; send rebuild");
  return saveRecord(services, step, earlier.artifact, release.rollback ? earlier : undefined);
}

/** Keeps the dependents right, on each change, until the check returns something. */
export function convergeUntil<T>(
  { cluster }: Services,
  { fn, signal }: Step,
  check: (world: World, candidate: Workload) => T | undefined | Promise<T | undefined>,
): Promise<T> {
  return cluster.until(fn.metadata, signal, async () => {
    const current = cluster.functions.get(fn.metadata) ?? fn;
    const world =
      worldOf(cluster, current) ?? worldOf(cluster, { ...current, status: { ...current.status, serving: undefined } });
    if (!world?.candidate)
      throw lasting('RecordLost', "the release's record, a ControllerRevision, was deleted; send retry");
    const trouble = await converge(cluster, world);
    if (trouble?.essential) throw trouble.error;
    return check(world, world.candidate);
  });
}

export function awaitCandidate(services: Services, step: Step): Promise<{ candidate: Workload; pods: Pod[] }> {
  const { cluster } = services;
  const deadline = Date.now() + milliseconds(step.fn.spec.deploy.timeout);
  return convergeUntil(services, step, async ({ fn }, candidate) => {
    const pods = podsOf(cluster, fn, candidate);
    const ready = pods.filter(isReady);
    const isRoutable = candidate.record.target === 'knative' ? revisionIsReady : deploymentIsReady;
    if (ready.length >= candidate.replicas && isRoutable(cluster, fn, candidate)) return { candidate, pods: ready };

    const problem = workloadProblem(cluster, fn, candidate);
    if (!problem?.lasting && Date.now() < deadline) return undefined;
    if (problem?.reason === 'ImagePullFailed' && !problem.lasting) throw passing(problem.reason, problem.message);
    const pod = pods.find((unready) => !isReady(unready));
    const cause = problem?.message ?? (pod && (await lastWarning(cluster.kube, pod.metadata))) ?? 'no pod started';
    const late = problem?.lasting ? '' : `the pods were not ready within deploy.timeout (${fn.spec.deploy.timeout}): `;
    throw lasting(problem?.reason ?? 'NotReady', await withLog(services, fn, candidate, pod, late + cause));
  });
}

/** Adds the last lines of the pod's log to a message, and masks the Secrets that the pod can see. */
export async function withLog(
  { cluster, inputs }: Services,
  fn: FunctionResource,
  { record }: Workload,
  pod: Pod | undefined,
  message: string,
): Promise<string> {
  const mask = await inputs.mask(fn.metadata.namespace, [...Object.keys(record.config), ...specInputs(fn.spec)]);
  const log = pod ? await logTail(cluster.kube, pod.metadata, CONTAINER, 200) : '';
  return `${mask(message)}\n${lastLines(mask(log))}`.trim();
}
