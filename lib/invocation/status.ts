import type { InvocationStatus } from '../../crds/invocation.ts';
import { toConditions } from '../kube/conditions.ts';

/** Adds the conditions that follow from the phase. */
export function withConditions(status: InvocationStatus, now: string): InvocationStatus {
  const { phase = 'Pending', message = '' } = status;
  const succeeded = phase === 'Succeeded';
  const failed = phase === 'Failed' || phase === 'Cancelled';
  const holds = {
    Ready: succeeded,
    Succeeded: succeeded,
    Reconciling: !succeeded && !failed,
    Stalled: failed,
    Failed: failed,
  };
  return {
    ...status,
    // The spec cannot change, so there is one generation.
    observedGeneration: 1,
    finishedAt: succeeded || failed ? now : undefined,
    conditions: toConditions(
      Object.entries(holds).map(([type, value]) => [type, value, phase, value || type === 'Ready' ? message : '']),
      status.conditions,
      1,
      now,
    ),
  };
}
