import { findRelease, highestReleaseNumber, servingRelease, type Observation } from '../../crds/observation.ts';
import type { FunctionStatus, Release, Stage } from '../../crds/status.ts';

export type Trigger = Release['trigger'];

/** True when a Secret or ConfigMap differs from the one that was recorded. */
function inputsChanged(recorded: Record<string, string> | undefined, seen: Observation): boolean {
  const current = { ...seen.used, ...seen.named };
  return Object.entries(recorded ?? {}).some(([name, fingerprint]) => (current[name] ?? fingerprint) !== fingerprint);
}

/** Why the newest release no longer answers the world, if it does not. */
export function triggerFor(status: FunctionStatus, seen: Observation, pushedTree?: string): Trigger | undefined {
  const { attempt } = status;
  if (!attempt) return 'Created';
  // Any edit may be the mend for a stall, even one that makes no release otherwise, such as fewer replicas.
  const stalled = attempt.outcome === 'Failed' || attempt.outcome === 'Cancelled';
  const key = stalled ? 'spec' : 'release';
  if (attempt.keys[key] !== seen.keys[key]) return 'SpecChanged';
  if (pushedTree && pushedTree !== attempt.tree) return 'NewCommit';
  if (inputsChanged(attempt.config, seen) || (stalled && inputsChanged(attempt.inputs, seen))) return 'ConfigChanged';
  const recordLost = attempt.outcome === 'Succeeded' && !seen.records.includes(attempt.number);
  return attempt.outcome === 'Superseded' || recordLost ? 'Resumed' : undefined;
}

/** The release whose image and settings are serving. A rollback stands for the release that it brought back. */
export function servingOrigin(status: FunctionStatus): Release | undefined {
  const serving = servingRelease(status);
  return serving?.rollback ? findRelease(status, serving.reuses) : serving;
}

/** The last good release before the serving one that differs from it. Each rollback goes one further back. */
export function rollbackTarget(status: FunctionStatus): Release | undefined {
  const origin = servingOrigin(status);
  if (!origin) return undefined;
  return status.releases?.find(
    (release) =>
      release.number < origin.number &&
      release.outcome === 'Succeeded' &&
      release.plan.includes('deploy') &&
      !release.rollback &&
      (release.image !== origin.image || release.keys.release !== origin.keys.release),
  );
}

/** True when the release would only start again what is serving, as after a failed change is reverted. */
export function repeatsServing(status: FunctionStatus, release: Release, seen: Observation): boolean {
  const serving = servingRelease(status);
  if (!serving || serving.rollback || release.rollback || release.rebuild) return false;
  return (
    seen.records.includes(serving.number) &&
    serving.keys.release === release.keys.release &&
    serving.tree === release.tree &&
    !inputsChanged(serving.config, seen)
  );
}

function rollout(verifies: boolean): Stage[] {
  return verifies ? ['deploy', 'invoke', 'promote'] : ['deploy', 'promote'];
}

/** Plans the next release, with only the steps that have work to do. */
export function planRelease(
  status: FunctionStatus,
  seen: Observation,
  trigger: Trigger,
  now: string,
  pushedTree?: string,
): Release {
  const previous = status.attempt;
  const sameSource = previous?.keys.source === seen.keys.source;
  // With no pods to wait for and no traffic to move, the deploy step makes the Service too.
  const deployOnly = seen.idle && !seen.verifies && !status.serving;
  const steps: Stage[] = deployOnly ? ['deploy'] : rollout(seen.verifies);
  const release: Release = {
    number: highestReleaseNumber(status) + 1,
    trigger,
    startedAt: now,
    stages: [],
    plan: seen.deploys ? steps : [],
    keys: seen.keys,
    inputs: seen.named,
    tree: sameSource ? (pushedTree ?? previous.tree) : undefined,
  };
  const reusing = (from: Release): Release => ({
    ...release,
    reuses: from.number,
    commit: from.commit,
    image: from.image,
  });

  // These repeat the previous release's intent, so a rollback holds and a rebuild still ignores caches.
  const repeats = trigger === 'Retry' || trigger === 'ConfigChanged' || trigger === 'Resumed';
  const heldRollback = repeats && previous?.rollback ? findRelease(status, previous.reuses) : undefined;
  const target = trigger === 'Rollback' ? rollbackTarget(status) : heldRollback;
  if (target && seen.records.includes(target.number)) {
    return { ...reusing(target), rollback: true, plan: rollout(target.plan.includes('invoke')) };
  }

  const rebuild =
    trigger === 'Rebuild' || (repeats && previous?.rebuild && previous.outcome !== 'Succeeded') || undefined;
  const mayReuse = !rebuild && trigger !== 'Retry' && trigger !== 'NewCommit';
  const built = status.releases?.find(
    (earlier) =>
      earlier.image &&
      !earlier.rollback &&
      earlier.keys.source === seen.keys.source &&
      earlier.tree === release.tree &&
      seen.records.includes(earlier.number),
  );
  if (mayReuse && built && seen.deploys) return reusing(built);
  return { ...release, rebuild, plan: seen.prebuilt ? release.plan : ['clone', 'build', 'push', ...release.plan] };
}
