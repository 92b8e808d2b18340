import type { FunctionResource } from '../../crds/function.ts';
import type { Release } from '../../crds/release.ts';
import type { Trigger } from '../../crds/status.ts';
import { ABSENT } from '../kube/inputs.ts';
import { pullSecretsOf } from '../kube/placement.ts';
import { hashOf } from '../support/hash.ts';
import {
  answeredSettings,
  answeredTree,
  candidateRelease,
  isHeld,
  isStalled,
  latestRelease,
  servingRelease,
} from './history.ts';
import { refreshOf, releaseOfSpec, repeatOf, startRelease, stopRelease } from './plan.ts';
import { keysOf, revisionScale, settingsOf, withCurrentAccess } from './settings.ts';
import { inputsChanged, type Action, type Head, type Situation } from './situation.ts';

/** Short of this, a retrying release is about to bring the new Secret itself. */
const ATTEMPTS_BEFORE_REFRESH = 3;

/** Names what polling compares a commit with. `undefined` while a clone is about to find that out. */
export function pollBasis(fn: FunctionResource, releases: Release[]): string | undefined {
  const latest = latestRelease(releases);
  const tree = latest && answeredTree(latest);
  const cloning = latest && !tree && !latest.spec.hold && !latest.status.outcome;
  return !latest || cloning ? undefined : `${keysOf(settingsOf(fn)).origin}/${tree ?? latest.spec.number}`;
}

/** The poll's answer, if it tells of something new. */
function newHead({ fn, releases, head }: Situation, latest: Release): Head | undefined {
  return head && head.basis === pollBasis(fn, releases) && head.tree !== answeredTree(latest) ? head : undefined;
}

export function specHasChanged({ fn }: Pick<Situation, 'fn'>, latest: Release): boolean {
  const key = isHeld(latest) ? 'intent' : 'release';
  return !latest.spec.hold?.pinned && keysOf(answeredSettings(latest))[key] !== keysOf(settingsOf(fn))[key];
}

/** True when the serving pods run on a Secret, a ConfigMap, a pull Secret or a Knative scale that has been replaced. */
function isOutdated(situation: Situation, serving: Release): boolean {
  if (!serving.spec.deploy.enabled) return false;
  const current = withCurrentAccess(serving.spec, settingsOf(situation.fn));
  const [before, after] = [pullSecretsOf(serving.spec) ?? [], pullSecretsOf(current) ?? []];
  const renamed =
    after.length > before.length && before.some(({ name }) => situation.inputs[`Secret/${name}`] === ABSENT);
  // Without a hold, a new scale is part of the next release of the spec.
  const latest = latestRelease(situation.releases);
  const rescaled =
    latest !== undefined && isHeld(latest) && hashOf(revisionScale(serving.spec)) !== hashOf(revisionScale(current));
  return inputsChanged(serving.status.config, situation) || renamed || rescaled;
}

/** The restart of the serving release that failed or was cancelled, if the next would be just the same. */
export function stalledRefresh(situation: Situation): Release | undefined {
  const serving = servingRelease(situation.releases);
  if (!serving || !isOutdated(situation, serving)) return undefined;
  const last = situation.releases.find(({ spec }) => spec.refreshes === serving.spec.number && !spec.bases);
  const current = withCurrentAccess(serving.spec, settingsOf(situation.fn));
  const same = last && keysOf(last.spec).pods === keysOf(current).pods && !inputsChanged(last.spec.inputs, situation);
  return same && isStalled(last) ? last : undefined;
}

/** The release that `retry` would run again, and that keeps the Function from being Ready. */
export function stalledRelease(situation: Situation): Release | undefined {
  const [latest, refresh] = [latestRelease(situation.releases), stalledRefresh(situation)];
  return situation.releases.find((release) => release === refresh || (release === latest && isStalled(release)));
}

/** Why a release that failed might now go better. */
function reasonToRepeat(situation: Situation, release: Release): Trigger | undefined {
  const { spec, status } = release;
  if (keysOf(answeredSettings(release)).attempt !== keysOf(settingsOf(situation.fn)).attempt) return 'SpecChanged';
  return inputsChanged({ ...spec.inputs, ...status.config }, situation) ? 'ConfigChanged' : undefined;
}

/** Follows the spec and the repository, whatever is under way. */
function followIntent(situation: Situation, latest: Release): Action[] {
  if (latest.spec.hold?.pinned) return [];
  const head = newHead(situation, latest);
  if (specHasChanged(situation, latest))
    return startRelease(situation, releaseOfSpec(situation, 'SpecChanged', { head }));
  if (!head) return [];
  // A hold that began before its commit was known is on the first commit that is seen.
  if (isHeld(latest) && !answeredTree(latest))
    return [{ type: 'update', release: latest, change: { [latest.spec.hold ? 'heldTree' : 'tree']: head.tree } }];
  return startRelease(situation, releaseOfSpec(situation, 'NewCommit', { head }));
}

/** Keeps the serving pods current, and then takes up what was interrupted or may have been fixed. */
function catchUp(situation: Situation, latest: Release): Action[] {
  const [serving, candidate] = [servingRelease(situation.releases), candidateRelease(situation.releases)];
  const needsRefresh = serving && isOutdated(situation, serving) && !stalledRefresh(situation);
  if (candidate) {
    const isRestart = candidate.spec.refreshes && !candidate.spec.bases;
    const isStuck = !isRestart && (candidate.status.attempts ?? 0) >= ATTEMPTS_BEFORE_REFRESH;
    const givesWay = inputsChanged(candidate.status.config, situation) || (needsRefresh && isStuck);
    return givesWay ? stopRelease(situation, candidate, 'Superseded') : [];
  }
  if (needsRefresh) return [refreshOf(situation, 'ConfigChanged', serving)];
  const { outcome } = latest.status;
  if (outcome === 'Superseded' || (outcome === 'Succeeded' && !serving))
    return [repeatOf(situation, 'Resumed', latest)];
  const mayRepeat = outcome === 'Failed' && (latest.spec.hold ?? !isHeld(latest));
  const trigger = mayRepeat && reasonToRepeat(situation, latest);
  return trigger ? [repeatOf(situation, trigger, latest)] : [];
}

/** What changes to the spec, the repository, Secrets and ConfigMaps call for. */
export function followChanges(situation: Situation): Action[] {
  const latest = latestRelease(situation.releases);
  if (!latest)
    return startRelease(situation, releaseOfSpec(situation, situation.fn.status.attempt ? 'Resumed' : 'Created'));
  const intended = followIntent(situation, latest);
  return intended.length > 0 ? intended : catchUp(situation, latest);
}
