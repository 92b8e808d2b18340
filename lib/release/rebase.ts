import type { FunctionResource } from '../../crds/function.ts';
import type { Release } from '../../crds/release.ts';
import { hashOf } from '../support/hash.ts';
import { latestRelease, servingRelease } from './history.ts';
import { rebaseOf } from './plan.ts';
import { keysOf, settingsOf } from './settings.ts';
import type { Action, Situation } from './situation.ts';

/** The serving release, if nothing else is under way and it can be built again just as it was. */
export function releaseToRebase(fn: FunctionResource, releases: Release[]): Release | undefined {
  const serving = servingRelease(releases);
  if (!fn.spec.build.followBase || fn.spec.suspend || !fn.spec.source || !serving) return undefined;
  const isQuiet = releases.every(({ status }) => status.finishedAt) && !latestRelease(releases)?.spec.hold?.pinned;
  return isQuiet && keysOf(serving.spec).intent === keysOf(settingsOf(fn)).intent ? serving : undefined;
}

/** Each move is tried once for a commit, so one that failed or was rolled back stays out. */
export function isNewBase(releases: Release[], serving: Release, bases: string[]): boolean {
  const wasTried = ({ spec, status }: Release): boolean =>
    hashOf(spec.bases) === hashOf(bases) && status.tree === serving.status.tree && status.outcome !== 'Superseded';
  return hashOf(serving.status.artifact?.bases) !== hashOf(bases) && !releases.some(wasTried);
}

export function followBases(situation: Situation): Action[] {
  const { fn, releases, moved } = situation;
  const serving = releaseToRebase(fn, releases);
  if (!serving || moved?.release !== serving.spec.number || !isNewBase(releases, serving, moved.bases)) return [];
  return [rebaseOf(situation, serving, moved.bases)];
}
