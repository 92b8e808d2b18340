import type { Release, ReleaseSpec } from '../../crds/release.ts';
import type { Phase } from '../../crds/status.ts';
import type { Problem } from '../support/errors.ts';
import { specHasChanged, stalledRelease } from './changes.ts';
import { hasTraffic, isReleased, latestRelease } from './history.ts';
import type { Situation } from './situation.ts';
import { isStage, STEPS } from './steps.ts';

/** What a Function's phase and its Ready, Reconciling and Stalled conditions say. */
export interface Readiness extends Problem {
  phase: Phase;
  state: 'ready' | 'reconciling' | 'stalled' | 'paused';
}

/** What stands in the way apart from releases. */
export interface Obstacles {
  /** Why a Release, a dependent or a schedule cannot be made. */
  blocked?: Problem;
  /** Why a dependent, such as the route, is not ready. */
  waiting?: Problem;
  /** Why the release under way has to wait for its turn. */
  queued?: Problem;
}

/** The release that the status names as serving. Unlike its weight, that waits until traffic has reached it. */
export function releaseInUse(releases: Release[]): Release | undefined {
  return releases.find((release) => hasTraffic(release) && isReleased(release));
}

export function availability({ releases, health }: Situation): Problem & { available: boolean } {
  const number = releaseInUse(releases)?.spec.number;
  const pods = health[number ?? 0];
  if (!pods) return { available: false, reason: 'NothingServing', message: 'No release is serving' };
  const { wanted, wakes, readyReplicas, replicas, problem } = pods;
  const count = `${readyReplicas} of ${Math.max(wanted, replicas)} pods are ready`;
  if (problem) return { available: readyReplicas > 0, reason: problem.reason, message: `${count}: ${problem.message}` };
  if (readyReplicas > 0) return { available: true, reason: 'Serving', message: `Release ${number}: ${count}` };
  if (wanted > 0) return { available: false, reason: 'NoReadyPods', message: count };
  const why = wakes ? 'is asleep, and a request wakes it' : 'is at zero replicas by choice';
  return { available: true, reason: 'ScaledToZero', message: `Release ${number} ${why}` };
}

function inProgress(
  { spec: { number, trigger }, status }: Release,
  { health }: Situation,
  queued?: Problem,
): Readiness {
  const { step = 'deploy', attempts, reason, message } = status;
  const common = { phase: isStage(step) ? STEPS[step].phase : 'Deploying', state: 'reconciling' } as const;
  if (status.outcome)
    return { ...common, reason: 'Undoing', message: `Undoing release ${number}${message ? `: ${message}` : ''}` };
  if (reason) return { ...common, reason, message: `Release ${number}, ${step}, attempt ${attempts}: ${message}` };
  const problem = queued ?? health[number]?.problem;
  if (problem) return { ...common, reason: problem.reason, message: `Release ${number}, ${step}: ${problem.message}` };
  if (step === 'canary' && status.canary) {
    const share = `Release ${number} is a canary with ${status.weight}% of the requests`;
    return status.canary.lacksRequests
      ? {
          ...common,
          reason: 'TooFewRequests',
          message: `${share}, and has had too few to be judged; send some, or approve`,
        }
      : { ...common, reason: common.phase, message: share };
  }
  return { ...common, reason: common.phase, message: `Release ${number} (${trigger}): ${STEPS[step].summary}` };
}

function stalled(phase: Phase, { reason, message }: Problem): Readiness {
  return { phase, state: 'stalled', reason, message };
}

function stalledBy({ spec, status }: Release): Readiness {
  const name = `Release ${spec.number}`;
  if (status.outcome === 'Failed') {
    const message = `${name} failed at ${status.step}: ${status.message}`;
    return stalled('Failed', { reason: status.reason ?? 'Failed', message });
  }
  const undo = status.message ? `. ${status.message}` : '';
  return stalled('Cancelled', {
    reason: 'Cancelled',
    message: `${name} was cancelled; change the spec or send retry${undo}`,
  });
}

function rolledBack({ reuses, hold }: ReleaseSpec): Readiness {
  const message = hold?.pinned
    ? `Pinned to release ${reuses} until unpin`
    : `Rolled back to release ${reuses} until the spec or commit changes`;
  return stalled('RolledBack', { reason: 'RolledBack', message });
}

/** Readiness is derived here and nowhere else. */
export function readinessOf(situation: Situation, { blocked, waiting, queued }: Obstacles): Readiness {
  const { fn, releases, health } = situation;
  const unsettled = releases.find((release) => !release.status.finishedAt && !isReleased(release));
  if (unsettled) return inProgress(unsettled, situation, queued);
  const latest = latestRelease(releases);
  if (!latest || latest.status.outcome === 'Superseded' || specHasChanged(situation, latest)) {
    if (blocked && !fn.spec.suspend) return stalled('Failed', blocked);
    return { phase: 'Pending', state: 'paused', reason: 'Suspended', message: 'The newest spec waits while suspended' };
  }
  const failed = stalledRelease(situation);
  if (failed) return stalledBy(failed);
  if (blocked) return stalled('Failed', blocked);
  if (latest.spec.hold) return rolledBack(latest.spec);
  if (!latest.spec.deploy.enabled)
    return {
      phase: 'Built',
      state: 'ready',
      reason: 'Built',
      message: `Release ${latest.spec.number} is built and pushed`,
    };
  const { available, ...pods } = availability(situation);
  if (available)
    return waiting
      ? { phase: 'Deploying', state: 'reconciling', ...waiting }
      : { phase: 'Ready', state: 'ready', ...pods };
  const broken = health[releaseInUse(releases)?.spec.number ?? 0]?.problem;
  return broken ? stalled('Failed', pods) : { phase: 'Deploying', state: 'reconciling', ...pods };
}
