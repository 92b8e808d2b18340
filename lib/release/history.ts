// Questions about a Function's Releases. Each list is newest first.

import type { FunctionResource } from '../../crds/function.ts';
import type { Release, ReleaseSettings, ReleaseStatus } from '../../crds/release.ts';
import { keysOf } from './settings.ts';

/** The reasons for which a release gives traffic back. It is then held like a cancelled one. */
export const BAKE_FAILURES = { crashed: 'Crashed', podsLost: 'PodsLost' };

export function findRelease(releases: Release[], number: number | undefined): Release | undefined {
  return releases.find(({ spec }) => spec.number === number);
}

export function hasTraffic({ status }: Release): boolean {
  return status.weight === 100;
}

/** The release that requests go to, or that is built when deploy is off. */
export function servingRelease(releases: Release[]): Release | undefined {
  return releases.find(hasTraffic);
}

/** The release that requests would go back to. */
export function standbyRelease(releases: Release[]): Release | undefined {
  return releases.filter(hasTraffic)[1];
}

/** True when someone has deleted the Release of the pods that are serving. */
export function isServingLost({ status }: FunctionResource, releases: Release[]): boolean {
  return status.serving !== undefined && !findRelease(releases, status.serving) && !servingRelease(releases);
}

/** The release that is on its way to traffic. */
export function candidateRelease(releases: Release[]): Release | undefined {
  const hasHadTraffic = (release: Release): boolean =>
    hasTraffic(release) || isReleased(release) || Boolean(release.status.promotedAt);
  return releases.find((release) => !release.status.outcome && !hasHadTraffic(release));
}

/** The newest release that answers the user's intent, as opposed to restarting what serves. */
export function latestRelease(releases: Release[]): Release | undefined {
  return releases.find(({ spec }) => spec.refreshes === undefined);
}

/** True once traffic has reached it, unless it has been taken back. */
export function isReleased({ status }: Pick<Release, 'status'>): boolean {
  return status.outcome ? status.outcome === 'Succeeded' : status.step === 'bake' || status.step === 'retire';
}

/** Once its predecessor is being retired, there is nothing to go back to. */
export function canBeUndone({ status }: Release): boolean {
  return !status.outcome && status.step !== 'retire';
}

export function isStalled({ status }: Release): boolean {
  return status.outcome === 'Failed' || status.outcome === 'Cancelled';
}

/** True when a person or a bake has decided against the spec and commit that this release answered. */
export function isHeld({ spec, status }: Release): boolean {
  const failedBake = status.promotedAt && Object.values(BAKE_FAILURES).includes(status.reason ?? '');
  return Boolean(spec.hold) || status.outcome === 'Cancelled' || Boolean(failedBake);
}

/** The Function's settings that a release answered. A rollback answers them by running others. */
export function answeredSettings({ spec }: Release): ReleaseSettings {
  return spec.hold?.settings ?? spec;
}

export function answeredTree({ spec, status }: Release): string | undefined {
  return spec.hold ? status.heldTree : status.tree;
}

function runsTheSame(one: Release, other: Release): boolean {
  return one.status.image === other.status.image && keysOf(one.spec).intent === keysOf(other.spec).intent;
}

export function canRollBackTo(release: Release): boolean {
  return isReleased(release) && release.spec.deploy.enabled;
}

/** The releases that a rollback passes, ending with its target if it has one. */
export function rollbackPath(releases: Release[]): { path: Release[]; target?: Release } {
  const serving = servingRelease(releases);
  const path: Release[] = [];
  let earlier = findRelease(releases, serving?.spec.previous);
  while (serving && earlier) {
    path.push(earlier);
    if (canRollBackTo(earlier) && !runsTheSame(earlier, serving)) return { path, target: earlier };
    // A restart that was taken back left the release that it restarted serving.
    const { previous, refreshes } = earlier.spec;
    earlier = findRelease(releases, isReleased(earlier) ? previous : (refreshes ?? previous));
  }
  return { path };
}

/** The first of these releases whose image is what the settings would build from the tree. */
export function reusableRelease(
  releases: (Release | undefined)[],
  settings: ReleaseSettings,
  tree: string | undefined,
): Release | undefined {
  return releases.find(
    (release) =>
      release?.status.artifact &&
      keysOf(release.spec).image === keysOf(settings).image &&
      (!settings.source?.git || (tree !== undefined && release.status.tree === tree)),
  );
}

export function artifactOf({ status: { artifact, image, commit, tree, detected } }: Release): Partial<ReleaseStatus> {
  return { artifact, image, commit, tree, detected };
}
