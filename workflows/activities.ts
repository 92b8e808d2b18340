import {
  ActivityCancellationType,
  proxyActivities,
  proxyLocalActivities,
  type ActivityInterfaceFor,
  type LocalActivityInterfaceFor,
  type RetryPolicy,
} from '@temporalio/workflow';
import type { Activities } from '../activities/index.ts';

/** Short idempotent calls to the API server. They skip Temporal's task queue and are retried until they work. */
export function quick(summary: string): LocalActivityInterfaceFor<Activities> {
  return proxyLocalActivities<Activities>({
    summary,
    startToCloseTimeout: '2 minutes',
    localRetryThreshold: '2 seconds',
    retry: { initialInterval: '200ms', maximumInterval: '5 seconds' },
  });
}

function proxy(summary: string, retry: RetryPolicy): ActivityInterfaceFor<Activities> {
  return proxyActivities<Activities>({
    summary,
    // Activities keep the spec's own deadlines; the heartbeat is what finds a dead worker.
    startToCloseTimeout: '48 hours',
    heartbeatTimeout: '10 seconds',
    retry,
    // An undo must not race the step that it undoes.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
}

/** Long work, which Temporal tries again after each transient error. */
export function retried(summary: string, maximumAttempts?: number): ActivityInterfaceFor<Activities> {
  return proxy(summary, { initialInterval: '500ms', maximumInterval: '20 seconds', maximumAttempts });
}

/** Work that depends on someone else's server, and is tried for a day. */
export function patient(summary: string, maximumAttempts?: number): ActivityInterfaceFor<Activities> {
  return proxyActivities<Activities>({
    summary,
    scheduleToCloseTimeout: '24 hours',
    heartbeatTimeout: '30 seconds',
    retry: { initialInterval: '1 second', maximumInterval: '1 minute', maximumAttempts },
  });
}

/** One attempt, for a workflow that counts attempts and chooses pauses itself. */
export function once(summary: string): ActivityInterfaceFor<Activities> {
  return proxy(summary, { maximumAttempts: 1 });
}

/** One short attempt in the workflow's own task, which costs Temporal half as much. The task waits for it, hence the limit. */
export function brief(summary: string): LocalActivityInterfaceFor<Activities> {
  return proxyLocalActivities<Activities>({ summary, startToCloseTimeout: '3 seconds', retry: { maximumAttempts: 1 } });
}
