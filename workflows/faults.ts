import { ActivityFailure, ApplicationFailure } from '@temporalio/workflow';
import type { Problem } from '../crds/observation.ts';
import { STALE, type Findings } from '../crds/protocol.ts';

export interface Fault extends Problem {
  /** True when trying again cannot help. */
  lasting: boolean;
  findings?: Findings;
}

/** Classes an activity's failure by what happens next. */
export function faultOf(error: unknown): Fault {
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (!(cause instanceof ApplicationFailure)) {
    return { reason: 'Interrupted', message: 'the worker stopped during this step', lasting: false };
  }
  return {
    reason: cause.type ?? 'Error',
    message: cause.message,
    lasting: cause.nonRetryable === true,
    findings: cause.details?.[0] as Findings | undefined,
  };
}

export function isStale(error: unknown): boolean {
  return faultOf(error).reason === STALE;
}

/** The pause, in milliseconds, after the given number of failed attempts. */
export function backoff(attempts: number): number {
  return Math.min(500 * 2 ** (attempts - 1), 20_000);
}
