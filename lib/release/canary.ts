// How a canary is judged.
import type { Canary } from '../../crds/function.ts';
import type { WindowCounts } from '../router/protocol.ts';
import type { Problem } from '../support/errors.ts';

/** `maxLatency` bounds all but this share of the answers. */
const SLOW_PERCENT = 5;

export function sumWindows(windows: WindowCounts[]): WindowCounts {
  const sum = (field: 'requests' | 'errors' | 'slow'): number => windows.reduce((total, one) => total + one[field], 0);
  return { requests: sum('requests'), errors: sum('errors'), slow: sum('slow') };
}

/** Why the canary must go. Too few requests say nothing either way. */
export function canaryFailure(
  { minRequests, maxErrorPercent, maxLatency }: Canary,
  counts: WindowCounts,
): Problem | undefined {
  const { requests, errors, slow } = counts;
  if (requests < minRequests) return undefined;
  if (errors * 100 > maxErrorPercent * requests)
    return {
      reason: 'CanaryErrors',
      message: `${errors} of the canary's ${requests} requests failed, which is over rollout.canary.maxErrorPercent (${maxErrorPercent})`,
    };
  if (slow * 100 > SLOW_PERCENT * requests)
    return {
      reason: 'CanaryLatency',
      message: `${slow} of the canary's ${requests} requests took longer than rollout.canary.maxLatency (${maxLatency})`,
    };
  return undefined;
}
