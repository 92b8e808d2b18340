import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import type { FunctionResource } from '../crds/function.ts';
import { runningRelease } from '../crds/observation.ts';
import type { Findings, StepInput } from '../crds/protocol.ts';
import type { Release } from '../crds/status.ts';
import { specInputs } from './clients/inputs.ts';
import type { Services } from './services.ts';
import { keysOf } from './status/keys.ts';
import { messageOf, passing, stale } from './support/faults.ts';
import { cut } from './support/text.ts';

export interface Step {
  fn: FunctionResource;
  release: Release;
  /** The step notes here what it learns, so that the workflow gets it even when the step then fails. */
  findings: Findings;
  signal: AbortSignal;
}

/** Runs work under a heartbeat, which is how Temporal tells a slow worker from a dead one. */
export async function withHeartbeat<T>(work: (cancelled: AbortSignal) => Promise<T>): Promise<T> {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(), 2000);
  try {
    return await work(context.cancellationSignal);
  } catch (error) {
    if (!context.cancellationSignal.aborted) throw error;
    if (context.cancellationDetails?.cancelRequested) throw new CancelledFailure('cancelled');
    throw passing('Interrupted', 'the worker stopped during this step');
  } finally {
    clearInterval(timer);
  }
}

/** Makes an activity of one step of a release. Whatever it throws is classed and masked before Temporal sees it. */
export function step(
  services: Services,
  run: (services: Services, step: Step) => Promise<void>,
): (input: StepInput) => Promise<Findings> {
  const { cluster } = services;
  return (input) =>
    withHeartbeat(async (cancelled) => {
      const fn = await cluster.functionFor(input);
      const release = fn?.status.attempt;
      if (!fn || release?.number !== input.release || release.finishedAt) throw stale();

      // The watch tells of a cancel within milliseconds. A heartbeat would take seconds.
      const stopped = new AbortController();
      const check = (): void => {
        const current = cluster.functions.get(input);
        if (current?.metadata.uid !== input.uid || runningRelease(current.status)?.number !== input.release)
          stopped.abort();
      };
      const stopWatching = cluster.onChange(input, check);
      check();
      const signal = AbortSignal.any([cancelled, stopped.signal]);
      const findings: Findings = {};
      try {
        signal.throwIfAborted();
        if (keysOf(fn.spec).release !== release.keys.release) {
          await sleep(5000, undefined, { signal });
          throw passing('SpecChanged', 'the spec changed, and a newer release will replace this one');
        }
        await run(services, { fn, release, findings, signal });
        return findings;
      } catch (error) {
        if (stopped.signal.aborted) throw passing('Stopped', 'the release was cancelled or replaced');
        throw await failure(services, fn, error, findings);
      } finally {
        stopWatching();
      }
    });
}

async function failure(
  { inputs, git }: Services,
  fn: FunctionResource,
  error: unknown,
  findings: Findings,
): Promise<Error> {
  const diskFull =
    /ENOSPC|No space left on device/i.test(messageOf(error)) &&
    !(error instanceof ApplicationFailure && error.nonRetryable);
  if (diskFull) await git.evict(true);
  const known = diskFull
    ? passing('DiskFull', "the operator's work disk is full; its caches were cleared, and workDisk.sizeLimit raises it")
    : error instanceof ApplicationFailure
      ? error
      : passing('Unavailable', messageOf(error));
  const mask = await inputs.mask(fn.metadata.namespace, specInputs(fn.spec)).catch(() => undefined);
  const message = mask ? cut(mask(known.message), 4000) : 'the API server is unavailable';
  const result = ApplicationFailure.create({
    message,
    type: known.type ?? undefined,
    nonRetryable: known.nonRetryable ?? false,
    details: [findings],
  });
  // The stack would only bury the message in the UI.
  result.stack = '';
  return result;
}
