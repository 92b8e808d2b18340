import { ApplicationFailure } from '@temporalio/common';

/** Something that is wrong, as a condition states it. */
export interface Problem {
  reason: string;
  message: string;
}

/** Trying again cannot help until a person changes something. The message names the cause and the fix. */
export function terminal(reason: string, message: string): ApplicationFailure {
  return ApplicationFailure.nonRetryable(message, reason);
}

/** An error that may go away by itself. Any plain error counts as one too. `retryAfter` is in milliseconds. */
export function transient(reason: string, message: string, retryAfter?: number): ApplicationFailure {
  return ApplicationFailure.create({ message, type: reason, nextRetryDelay: retryAfter });
}

export function isTerminal(error: unknown): error is ApplicationFailure {
  return error instanceof ApplicationFailure && error.nonRetryable === true;
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

export function problemOf(error: unknown, otherwise: string): Problem {
  return { reason: (error instanceof ApplicationFailure && error.type) || otherwise, message: messageOf(error) };
}
