import {
  ActivityCancellationType,
  proxyActivities,
  proxyLocalActivities,
  type ActivityInterfaceFor,
  type LocalActivityInterfaceFor,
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

/** One attempt at a step. The workflow retries it itself, to show each attempt in status and to obey `retry`. */
export function once(summary: string): ActivityInterfaceFor<Activities> {
  return proxyActivities<Activities>({
    summary,
    // Steps keep the spec's own deadlines; the heartbeat is what finds a dead worker.
    startToCloseTimeout: '48 hours',
    heartbeatTimeout: '10 seconds',
    retry: { maximumAttempts: 1 },
    // An undo must not race the step that it undoes.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
}
