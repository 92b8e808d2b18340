import { ActivityFailure, ApplicationFailure } from '@temporalio/workflow';
import type { Problem } from '../lib/support/errors.ts';
import { STALE } from '../lib/temporal/protocol.ts';

/** Classes an activity's failure by what happens next. */
export function causeOf(error: unknown): Problem & { terminal: boolean } {
  const cause = error instanceof ActivityFailure ? error.cause : error;
  if (!(cause instanceof ApplicationFailure))
    return { reason: 'Interrupted', message: 'the worker stopped during this step', terminal: false };
  return { reason: cause.type ?? 'Error', message: cause.message, terminal: cause.nonRetryable === true };
}

export function isStale(error: unknown): boolean {
  return causeOf(error).reason === STALE;
}

/** Ends a workflow as Failed. The stack would only bury the message in the UI. */
export function workflowFailure(reason: string, message: string): Error {
  return Object.assign(ApplicationFailure.nonRetryable(message, reason), { stack: '' });
}
