import type { ReleaseStatus } from '../../crds/release.ts';
import { stalledRelease } from './changes.ts';
import {
  canBeUndone,
  candidateRelease,
  canRollBackTo,
  findRelease,
  hasTraffic,
  isReleased,
  latestRelease,
  rollbackPath,
  servingRelease,
  standbyRelease,
} from './history.ts';
import { releaseOfSpec, repeatOf, rollbackTo, startRelease, stopRelease } from './plan.ts';
import { canServe, COMMANDS, type Action, type Command, type CommandName, type Situation } from './situation.ts';

/** The actions that carry a command out, or why it makes no sense now. */
type Answer = Action[] | string;

const RELEASE_NUMBER = /^"?([1-9]\d{0,8})([/"]|$)/;

function pinnedRefusal({ releases }: Situation): string | undefined {
  const latest = latestRelease(releases);
  return latest?.spec.hold?.pinned ? `release ${latest.spec.reuses} is pinned; send unpin` : undefined;
}

function retry(situation: Situation, command: Command): Answer {
  const running = situation.releases.find((release) => !release.status.outcome && !isReleased(release));
  if (running) {
    const change = { retryRequestedAt: situation.now, requestedBy: command.id };
    return running.status.reason ? [{ type: 'update', release: running, change }] : 'a release is running';
  }
  const stalled = stalledRelease(situation);
  if (stalled) return [repeatOf(situation, 'Retry', stalled)];
  return pinnedRefusal(situation) ?? 'the last release succeeded; rebuild makes a new one';
}

function cancel(situation: Situation, command: Command): Answer {
  const { releases } = situation;
  const current = [candidateRelease(releases), servingRelease(releases)];
  const release = current.find(
    (one) => one && canBeUndone(one) && (command.release ?? one.spec.number) === one.spec.number,
  );
  if (!release) return 'no release is running';
  const standby = hasTraffic(release) && standbyRelease(releases);
  if (standby && !canServe(standby, situation))
    return `release ${standby.spec.number} has no ready pod to take the traffic back; send rollback`;
  return stopRelease(situation, release, 'Cancelled', { requestedBy: command.id });
}

function approve({ releases, now }: Situation, command: Command): Answer {
  const release = candidateRelease(releases);
  const { step, canary, approvedAt } = release?.status ?? {};
  if (!release || (command.release ?? release.spec.number) !== release.spec.number) return 'no release is waiting';
  const update = (change: Partial<ReleaseStatus>): Answer => [
    { type: 'update', release, change: { ...change, requestedBy: command.id } },
  ];
  if (step === 'approve' && !approvedAt) return update({ approvedAt: now });
  if (step === 'canary' && canary && !canary.approved) return update({ canary: { ...canary, approved: true } });
  return `release ${release.spec.number} is at ${step}, and waits for no approval now`;
}

function rollback(situation: Situation): Answer {
  const { target } = rollbackPath(situation.releases);
  if (!target || !situation.fn.spec.deploy.enabled) return 'there is no earlier good release';
  const pinned = latestRelease(situation.releases)?.spec.hold?.pinned;
  return startRelease(situation, rollbackTo(situation, 'Rollback', target, pinned));
}

function pin(situation: Situation, { argument = '' }: Command): Answer {
  const number = RELEASE_NUMBER.exec(argument)?.[1];
  if (!number) return 'it needs the number of a release, such as 7';
  if (!situation.fn.spec.deploy.enabled) return 'deploy.enabled is false, so nothing can serve';
  const good = situation.releases.filter(canRollBackTo);
  const target = findRelease(good, Number(number));
  if (target) return startRelease(situation, rollbackTo(situation, 'Rollback', target, true));
  const choice = good.length > 0 ? `choose one of ${good.map(({ spec }) => spec.number).join(', ')}` : 'there is none';
  return `release ${number} is not a good release that is still kept; ${choice}`;
}

const HANDLERS: Record<CommandName, (situation: Situation, command: Command) => Answer> = {
  retry,
  cancel,
  approve,
  rollback,
  pin,
  rebuild: (situation) =>
    pinnedRefusal(situation) ?? startRelease(situation, releaseOfSpec(situation, 'Rebuild', { rebuild: true })),
  unpin: (situation) =>
    pinnedRefusal(situation) ? startRelease(situation, releaseOfSpec(situation, 'Unpinned')) : 'no release is pinned',
};

function answerTo(situation: Situation, command: Command, name: CommandName): Answer {
  if (situation.fn.spec.suspend) return 'the Function is suspended';
  if (command.argument !== undefined && name !== 'pin') return 'it takes no payload; send it again without one';
  const addressed = findRelease(situation.releases, command.release);
  if (command.release !== undefined && !(addressed && canBeUndone(addressed)))
    return `release ${command.release} has ended; send it to the Function's workflow`;
  return HANDLERS[name](situation, command);
}

/** What a command calls for. `ignored` says why that is nothing. */
export function obey(situation: Situation, command: Command): { actions: Action[]; ignored?: string } {
  const actedOn = situation.releases.some(({ spec, status }) =>
    [spec.requestedBy, status.requestedBy].includes(command.id),
  );
  if (actedOn) return { actions: [] };
  const known: readonly CommandName[] = command.release === undefined ? COMMANDS : ['retry', 'cancel', 'approve'];
  const name = known.find((one) => one === command.name);
  if (!name) return { actions: [], ignored: `Ignored the signal "${command.name}": use ${known.join(', ')}` };
  const answer = answerTo(situation, command, name);
  if (typeof answer === 'string') return { actions: [], ignored: `Ignored ${name}: ${answer}` };
  const signed = (action: Action): Action =>
    action.type === 'create' ? { ...action, spec: { ...action.spec, requestedBy: command.id } } : action;
  return { actions: answer.map(signed) };
}
