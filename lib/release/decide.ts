import { isNotice } from '../notice/follow-ups.ts';
import { endBakes, judgeBake } from './bake.ts';
import { followChanges } from './changes.ts';
import { obey } from './commands.ts';
import { candidateRelease, hasTraffic, latestRelease, rollbackPath } from './history.ts';
import { stopRelease } from './plan.ts';
import { followBases } from './rebase.ts';
import type { Action, Command, Situation } from './situation.ts';

export const KEPT_RELEASES = 10;

export interface Decision {
  /** To be carried out in order. */
  actions: Action[];
  /** Set when the actions answer the command. `ignored` says why it changes nothing. */
  answer?: { ignored?: string };
}

/** Keeps the newest releases, and always those that traffic, a hold, a rollback or a notice depends on. */
function trimHistory({ releases }: Situation): Action[] {
  const inUse = releases.filter((release) => hasTraffic(release) || !release.status.finishedAt);
  const kept = new Set([...inUse, latestRelease(releases), ...rollbackPath(releases).path].filter(Boolean));
  for (const release of releases) if (kept.size < KEPT_RELEASES || release === releases[0]) kept.add(release);
  return releases
    .filter((release) => !kept.has(release) && !release.status.followUps?.some(isNotice))
    .map((release) => ({ type: 'delete', release }));
}

function pause(situation: Situation): Action[] {
  const candidate = candidateRelease(situation.releases);
  return candidate ? stopRelease(situation, candidate, 'Superseded') : [];
}

/**
 * Decides what happens next to a Function's Releases. It is pure. The caller carries out the actions and asks again
 * until there are none, and a command waits for its turn until then, so that it acts on a settled history.
 */
export function decide(situation: Situation, command?: Command): Decision {
  const rules = situation.fn.spec.suspend ? [pause] : [judgeBake, followChanges, endBakes, followBases];
  for (const rule of rules) {
    const actions = rule(situation);
    if (actions.length > 0) return { actions };
  }
  if (!command) return { actions: trimHistory(situation) };
  const { actions, ignored } = obey(situation, command);
  return { actions, answer: { ignored } };
}
