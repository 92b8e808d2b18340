import {
  CancellationScope,
  defineSignal,
  setDefaultSignalHandler,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { COMMANDS, type Command } from '../../crds/names.ts';
import type { Notice } from '../../crds/protocol.ts';
import type { Inbox } from './decide.ts';

const DESCRIPTIONS: Record<Command, string> = {
  retry: 'Run the failed or cancelled release again. During a backoff, try now.',
  cancel: 'Stop the running release and undo it. The last good release keeps serving.',
  rollback: 'Serve the previous good release until the spec or commit changes.',
  rebuild: 'Release again, ignoring every cache.',
};

const changedSignal = defineSignal('changed');
const pushedSignal = defineSignal<[tree: unknown]>('pushed');

export interface Mailbox extends Inbox {
  /** Something arrived since the last look. */
  unread: boolean;
  ignored: Notice[];
  /** The workflow itself was cancelled, as by the UI's Cancel button. */
  cancelRequested: boolean;
}

/** Collects signals. Handlers only take notes, so no payload can break or steer the workflow. */
export function openMailbox(carried: Inbox | undefined): Mailbox {
  const mailbox: Mailbox = { signals: [], ...carried, unread: true, ignored: [], cancelRequested: false };
  let received = 0;

  function accept(command: Command): void {
    mailbox.signals.push({ command, token: `${workflowInfo().runId}/${++received}` });
    mailbox.unread = true;
  }

  function ignore(message: string): void {
    mailbox.ignored.push({ type: 'Warning', reason: 'SignalIgnored', message });
    mailbox.unread = true;
  }

  for (const command of COMMANDS) {
    const handler = (...payloads: unknown[]): void => {
      // Forms in user interfaces send an empty value for an empty field.
      const empty = payloads.every((payload) => [undefined, 'null', '""', '{}'].includes(JSON.stringify(payload)));
      if (empty) accept(command);
      else ignore(`Ignored ${command}: it takes no payload; send it again without one`);
    };
    setHandler(defineSignal<unknown[]>(command), handler, { description: DESCRIPTIONS[command] });
  }
  setHandler(changedSignal, () => void (mailbox.unread = true), {
    description: 'From the watcher: the Function, or something that it owns or names, changed.',
  });
  const onPushed = (tree: unknown): void => {
    if (typeof tree !== 'string' || !/^\w{1,64}$/.test(tree)) return ignore('Ignored pushed: it is for the watcher');
    Object.assign(mailbox, { pushedTree: tree, unread: true });
  };
  setHandler(pushedSignal, onPushed, { description: "From the watcher: a commit changed the function's folder." });
  setDefaultSignalHandler((name) => ignore(`Ignored the signal "${name.slice(0, 64)}": use ${COMMANDS.join(', ')}`));
  CancellationScope.current().cancelRequested.catch(() => {
    mailbox.cancelRequested = true;
    accept('cancel');
  });
  return mailbox;
}
