import { servingRelease } from '../../crds/observation.ts';
import type { Notice } from '../../crds/protocol.ts';
import type { FunctionStatus, Release } from '../../crds/status.ts';
import { rollbackTarget, servingOrigin } from './plan.ts';

const KEPT_RELEASES = 10;

/** Keeps the newest releases, and always those that serving and a rollback depend on. */
function trim(status: FunctionStatus): Release[] {
  const releases = status.releases ?? [];
  const kept = new Set([servingRelease(status), servingOrigin(status), rollbackTarget(status)].filter(Boolean));
  for (const release of releases) if (kept.size < KEPT_RELEASES) kept.add(release);
  return releases.filter((release) => kept.has(release));
}

/** Closes the books on a release whose saga has ended. This is the only place where `serving` moves. */
export function finishRelease(status: FunctionStatus, release: Release, now: string): Notice {
  const outcome = release.outcome ?? 'Succeeded';
  const serving = servingRelease(status);
  if (serving && outcome === 'Succeeded' && release.stages.length < release.plan.length) {
    status.attempt = { ...serving, keys: release.keys };
    return { type: 'Normal', reason: 'Unchanged', message: `Release ${serving.number} already answers this spec` };
  }

  const ended: Release = { ...release, outcome, finishedAt: now, answer: undefined, built: undefined };
  status.attempt = ended;
  // Only the newest release keeps its log lines, so that the status stays small.
  status.releases = [{ ...ended, message: ended.message?.split('\n')[0] }, ...(status.releases ?? [])];
  if (outcome === 'Succeeded') {
    status.serving = release.number;
    status.invoke = release.answer;
  }
  status.releases = trim(status);
  return announce(ended);
}

function announce({ number, outcome, stage, message, image }: Release): Notice {
  if (outcome === 'Succeeded') return { type: 'Normal', reason: 'Released', message: `Release ${number}: ${image}` };
  if (outcome === 'Failed') {
    return { type: 'Warning', reason: 'Failed', message: `Release ${number} failed at ${stage}: ${message}` };
  }
  return {
    type: 'Normal',
    reason: outcome ?? '',
    message: `Release ${number} was ${outcome?.toLowerCase()} and undone`,
  };
}
