import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure } from '@temporalio/common';
import type { FunctionResource } from '../crds/function.ts';
import type { Release, ReleaseStatus, StepName } from '../crds/release.ts';
import { specInputs } from '../lib/kube/inputs.ts';
import { isOwnedBy } from '../lib/kube/ownership.ts';
import { specHasChanged } from '../lib/release/changes.ts';
import { progressOf } from '../lib/release/release-page.ts';
import { afterStep } from '../lib/release/steps.ts';
import { isTerminal, messageOf, transient } from '../lib/support/errors.ts';
import type { Step } from '../lib/support/step.ts';
import { cut } from '../lib/support/text.ts';
import type { Progress, Subject } from '../lib/temporal/protocol.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { Services } from './services.ts';

export type StepWork = (services: Services, step: Step) => Promise<void>;

/** A Release and its Function, from the stores if they have come as far as the step. `undefined` when either is gone. */
export async function readSubject(
  { cluster, records }: Services,
  subject: Subject,
  step?: StepName,
): Promise<{ fn: FunctionResource; release: Release } | undefined> {
  const cached = cluster.releases.get(subject);
  const isCurrent = step && cached?.metadata.uid === subject.uid && cached.status.step === step;
  const release = isCurrent ? cached : await records.read(subject);
  if (!release) return undefined;
  const ref = { namespace: subject.namespace, name: release.spec.function };
  const known = cluster.functions.get(ref);
  const fn =
    known && isOwnedBy(release, known) && !specHasChanged({ fn: known }, release)
      ? known
      : await cluster.readFunction(ref);
  return fn && isOwnedBy(release, fn) && !fn.metadata.deletionTimestamp ? { fn, release } : undefined;
}

/** Aborts when the release is stopped or deleted. The watch tells of that in milliseconds, where a heartbeat takes seconds. */
function watchForStop(
  { cluster }: Services,
  { fn, release }: Pick<Step, 'fn' | 'release'>,
): { signal: AbortSignal } & Disposable {
  const stopped = new AbortController();
  const check = (): void => {
    const current = cluster.releases.get(release.metadata);
    if (current?.metadata.uid !== release.metadata.uid || current.status.outcome) stopped.abort();
  };
  check();
  return { signal: stopped.signal, [Symbol.dispose]: cluster.onChange(fn.metadata, check) };
}

/** Classes an error, and masks the Secrets in it before a status or Temporal sees it. */
async function classify({ inputs, git }: Services, fn: FunctionResource, error: unknown): Promise<ApplicationFailure> {
  const diskFull = /ENOSPC|No space left on device/i.test(messageOf(error)) && !isTerminal(error);
  if (diskFull) await git.evict(0);
  const known = diskFull
    ? transient(
        'DiskFull',
        "the operator's work disk is full; its caches were cleared, and workDisk.sizeLimit raises it",
      )
    : error instanceof ApplicationFailure
      ? error
      : transient('Unavailable', messageOf(error));
  const mask = await inputs.mask(fn.metadata.namespace, specInputs(fn.spec)).catch(() => undefined);
  const failure = mask
    ? ApplicationFailure.create({
        message: cut(mask(known.message), 4000),
        type: known.type ?? undefined,
        nonRetryable: known.nonRetryable ?? false,
        nextRetryDelay: known.nextRetryDelay ?? undefined,
      })
    : transient('Unavailable', 'the API server is unavailable');
  // The stack would only bury the message in the UI.
  failure.stack = '';
  return failure;
}

/** Notes an attempt in the Release, unless something else has ended the step. */
function record(
  { records }: Services,
  name: StepName,
  step: Step,
  changeOf: (release: Release) => Partial<ReleaseStatus>,
): Promise<Release | undefined> {
  return records.update(step.release, (release) => {
    const status = { ...release.status, ...step.result };
    return status.outcome || status.step !== name ? undefined : { ...step.result, ...changeOf({ ...release, status }) };
  });
}

function afterFailure({ type, message, nonRetryable }: ApplicationFailure, { attempt }: Step): Partial<ReleaseStatus> {
  return { attempts: attempt, reason: type ?? 'Error', message, ...(nonRetryable && { outcome: 'Failed', weight: 0 }) };
}

/** Makes an activity of one step of a release. It does nothing unless the Release is at that step. */
export function stepActivity(
  services: Services,
  name: StepName,
  work: StepWork,
): (subject: Subject) => Promise<Progress> {
  return (subject) =>
    withHeartbeat(async (cancelled) => {
      const found = await readSubject(services, subject, name);
      if (!found || found.release.status.outcome || found.release.status.step !== name)
        return progressOf(services, found?.release);
      using stop = watchForStop(services, found);
      const attempt = (found.release.status.attempts ?? 0) + 1;
      const step: Step = { ...found, attempt, result: {}, signal: AbortSignal.any([cancelled, stop.signal]) };
      try {
        await work(services, step);
        return progressOf(
          services,
          await record(services, name, step, (release) => afterStep(release, new Date().toISOString())),
        );
      } catch (error) {
        if (stop.signal.aborted) return progressOf(services, await services.records.read(subject));
        cancelled.throwIfAborted();
        const failure = await classify(services, step.fn, error);
        await record(services, name, step, () => afterFailure(failure, step));
        throw failure;
      }
    });
}

/** For a step that reads the Function's own spec: a release that the spec has left behind is about to be replaced. */
export async function requireCurrentSpec({ fn, release, signal }: Step): Promise<void> {
  if (!specHasChanged({ fn }, release)) return;
  await sleep(5000, undefined, { signal });
  throw transient('SpecChanged', 'the spec changed, and a newer release will replace this one');
}
