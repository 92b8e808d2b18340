import { CancellationScope, defineSignal, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { CHANGED, type Signal } from '../lib/temporal/protocol.ts';

export interface Inbox {
  /** Set when the operator says that something has changed. */
  changed: boolean;
  /** People's signals that wait to be submitted. */
  signals: Signal[];
  cancelRequested: boolean;
}

/** Collects signals. Handlers only take notes, so no name or payload can break or steer the workflow. */
export function openInbox(descriptions: Record<string, string>): Inbox {
  const inbox: Inbox = { changed: false, signals: [], cancelRequested: false };
  let count = 0;

  function receive(name: string, ...payloads: unknown[]): void {
    // Forms in user interfaces send an empty value for an empty field.
    const texts = payloads.map((payload) => JSON.stringify(payload));
    const argument = texts.find((text) => ![undefined, 'null', '""', '{}'].includes(text));
    inbox.signals.push({ name: name.slice(0, 64), argument: argument?.slice(0, 64), count: ++count });
  }

  // First, because it takes the signals that came with the run's first task, and in their order.
  setDefaultSignalHandler((name, ...payloads) =>
    name === CHANGED ? void (inbox.changed = true) : receive(name, ...payloads),
  );
  for (const [name, description] of Object.entries(descriptions))
    setHandler(defineSignal<unknown[]>(name), (...payloads) => receive(name, ...payloads), { description });
  CancellationScope.current().cancelRequested.catch(() => {
    inbox.cancelRequested = true;
    inbox.signals.push({ name: 'cancel', count, isCancellation: true });
  });
  return inbox;
}
