import { ApplicationFailure } from '@temporalio/common';
import { STALE } from '../../crds/protocol.ts';

/** The user's fault: trying again cannot help until something changes. The message names the cause and the mend. */
export function lasting(reason: string, message: string): ApplicationFailure {
  return ApplicationFailure.nonRetryable(message, reason);
}

/** A fault that may go away by itself. Any plain error counts as one too. */
export function passing(reason: string, message: string): ApplicationFailure {
  return ApplicationFailure.retryable(message, reason);
}

export function stale(): ApplicationFailure {
  return lasting(STALE, 'the resource has moved on without this workflow run');
}

export function isLasting(error: unknown): error is ApplicationFailure {
  return error instanceof ApplicationFailure && error.nonRetryable === true;
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
