import {
  CancellationScope,
  condition,
  defineQuery,
  setCurrentDetails,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import type { Ref } from '../crds/metadata.ts';
import type { CommandName } from '../lib/release/situation.ts';
import type { Overview } from '../lib/temporal/protocol.ts';
import { quick } from './activities.ts';
import { openInbox } from './inbox.ts';
import { indexPhase } from './search.ts';

/** Short enough to replay quickly, and to read in the UI. */
const HISTORY_EVENTS = 1000;

const SIGNALS: Record<CommandName, string> = {
  retry: 'Run the failed or cancelled release again. During a backoff, try now.',
  cancel: 'Stop the running release and undo it. The last good release serves.',
  approve: 'Let the release that waits take traffic, or skip the pause that its canary is in.',
  rollback: 'Serve the previous good release until the spec or commit changes.',
  rebuild: 'Release again, ignoring every cache.',
  pin: 'Serve the release whose number is the data, until unpin.',
  unpin: 'Follow the spec and its commits again.',
};

/** A Function's own workflow. It passes signals on and shows the state, and no release waits for it. */
export async function functionOverview(ref: Ref, start: Overview): Promise<void> {
  const inbox = openInbox(SIGNALS);
  const hasNews = (): boolean => inbox.changed || inbox.signals.length > 0;
  let overview: Overview | undefined = start;
  setHandler(defineQuery('status'), () => overview?.status, { description: 'The phase, and what is serving.' });

  await CancellationScope.nonCancellable(async () => {
    while (overview) {
      setCurrentDetails(overview.page);
      indexPhase(overview.status.phase);
      if (workflowInfo().memo?.version !== overview.version) upsertMemo({ version: overview.version });
      // A run can be cancelled only once, so a new one takes over after that too.
      if (inbox.cancelRequested || workflowInfo().historyLength > HISTORY_EVENTS) {
        await quick('Hand over to a new run').handOver(ref);
        if (!hasNews()) return indexPhase('HandedOver');
      }
      await condition(hasNews);
      inbox.changed = false;
      for (const signal of inbox.signals.splice(0)) await quick('Act on a signal').submitSignal(ref, signal);
      overview = await quick('Read the status').describeFunction(ref);
    }
    setCurrentDetails('### Deleted');
    indexPhase('Deleted');
  });
}
