import {
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { Ref } from '../../crds/kinds.ts';
import type { Observation } from '../../crds/observation.ts';
import type { FunctionStatus } from '../../crds/status.ts';
import { quick } from '../activities.ts';
import { isStale } from '../faults.ts';
import { decide, unhandled, type Inbox } from './decide.ts';
import { finishRelease } from './finish.ts';
import { Ledger } from './ledger.ts';
import { openMailbox, type Mailbox } from './mailbox.ts';
import { ReleaseSaga } from './release.ts';
import { Upkeep } from './upkeep.ts';

/** Short enough to replay quickly, and to read in the UI. */
const HISTORY_EVENTS = 1000;

/**
 * Looks after one Function for as long as it exists. Its whole state is the resource's status, so a new run
 * can always take over: after a long history, a reset, a termination or the loss of Temporal's database.
 */
export async function functionWorkflow(ref: Ref, carried?: Inbox): Promise<void> {
  const mailbox = openMailbox(carried);
  let ledger: Ledger | undefined;
  setHandler(defineQuery<FunctionStatus | undefined>('status'), () => ledger?.status, {
    description: "The Function's status, as in the resource.",
  });

  await CancellationScope.nonCancellable(async () => {
    mailbox.unread = false;
    const found = await quick('Read the Function').load(ref);
    if (found) {
      ledger = new Ledger(ref, found.status, found.seen);
      const exists = await manage(ledger, mailbox).catch((error: unknown) => {
        if (isStale(error)) return true;
        throw error;
      });
      if (exists) return continueAsNew(ref, { signals: mailbox.signals, pushedTree: mailbox.pushedTree });
      await quick('Remove schedules and the finalizer').finalize(ledger.subject, ledger.status.schedules ?? []);
    }
    // A late signal may speak of a new Function with the same name.
    if (mailbox.unread) await continueAsNew(ref);
  });
}

/** Returns false when the Function is done with, and true when a new run should take over. */
async function manage(ledger: Ledger, mailbox: Mailbox): Promise<boolean> {
  const { status } = ledger;
  const upkeep = new Upkeep(ledger);
  let saga: ReleaseSaga | undefined;
  let endedBeforeLook = false;
  const mayHandOver = (): boolean =>
    saga ? saga.resting && historyIsLong() : historyIsLong() || (mailbox.cancelRequested && !mailbox.unread);

  for (let seen: Observation | undefined = ledger.seen; seen; seen = await look(ledger, mailbox)) {
    await upkeep.tend(seen);
    if (saga?.error) throw saga.error as Error;
    // The look must have seen all that the saga did.
    if (saga?.ended && !endedBeforeLook) {
      endedBeforeLook = true;
      continue;
    }

    const now = new Date().toISOString();
    ledger.seen = seen;
    if (saga?.ended) {
      ledger.notices.push(finishRelease(status, saga.release, now));
      saga = undefined;
    }
    const { notices, tryNow } = decide(status, seen, mailbox, now);
    ledger.notices.push(...mailbox.ignored.splice(0), ...notices);
    if (saga?.release.outcome) saga.interrupt();
    if (saga && tryNow) saga.resting = false;
    if (!saga && status.attempt && !status.attempt.finishedAt) saga = new ReleaseSaga(ledger, status.attempt);
    await ledger.save();
    mailbox.signals = unhandled(mailbox.signals, status);

    if (seen.deleting && !saga) return false;
    const wakes = (): boolean => mailbox.unread || saga?.ended === true || mayHandOver();
    await (ledger.blocked ? condition(wakes, '30 seconds', { summary: 'Try the repair again' }) : condition(wakes));
    if (mayHandOver()) return true;
    endedBeforeLook = saga?.ended ?? false;
  }
  return false;
}

function look(ledger: Ledger, mailbox: Mailbox): Promise<Observation | undefined> {
  mailbox.unread = false;
  return quick('Look at the Function').observe(ledger.subject);
}

function historyIsLong(): boolean {
  return workflowInfo().historyLength > HISTORY_EVENTS;
}
