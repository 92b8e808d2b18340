import { Context } from '@temporalio/activity';
import { CancelledFailure } from '@temporalio/common';
import { transient } from '../lib/support/errors.ts';

/** Runs work under a heartbeat, which is how Temporal tells a slow worker from a dead one. */
export async function withHeartbeat<T>(work: (cancelled: AbortSignal) => Promise<T>): Promise<T> {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(), 2000);
  try {
    return await work(context.cancellationSignal);
  } catch (error) {
    if (!context.cancellationSignal.aborted) throw error;
    if (context.cancellationDetails?.cancelRequested) throw new CancelledFailure('cancelled');
    throw transient('Interrupted', 'the worker stopped during this step');
  } finally {
    clearInterval(timer);
  }
}
