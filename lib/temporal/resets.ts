import type { WorkflowHandle } from '@temporalio/client';

type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;
import { CHANGED } from './protocol.ts';

/**
 * How many of a run's signals were sent before it was last reset. Temporal's Reset hands the new run the signals
 * that the old one has already acted on, right after the event that marks the reset.
 */
export function signalsBeforeReset({ events }: History): number {
  let received = 0;
  let beforeReset = 0;
  let reapplying = false;
  for (const event of events ?? []) {
    const signal = event.workflowExecutionSignaledEventAttributes;
    if (signal && signal.signalName !== CHANGED) received++;
    if (event.workflowTaskFailedEventAttributes?.newRunId) reapplying = true;
    if (event.workflowTaskScheduledEventAttributes) reapplying = false;
    if (reapplying) beforeReset = received;
  }
  return beforeReset;
}
