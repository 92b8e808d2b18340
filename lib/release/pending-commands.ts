import type { FunctionResource } from '../../crds/function.ts';
import { commandAnnotation, COMMANDS, type Command, type CommandName } from './situation.ts';

/** A command, and where the Function's status notes that it has been answered. */
export interface PendingCommand {
  command: Command;
  handled?: Record<string, string>;
}

function annotatedValues({ metadata }: FunctionResource): [CommandName, string][] {
  return COMMANDS.flatMap((name) => {
    const value = metadata.annotations?.[commandAnnotation(name)];
    return value === undefined ? [] : [[name, value.slice(0, 256)] as [CommandName, string]];
  });
}

/** Annotations that a Function is born with are left-overs in its manifest, and not requests. */
export function annotationsAtBirth(fn: FunctionResource): Record<string, string> {
  return Object.fromEntries(annotatedValues(fn));
}

/** True for a signal that was answered before its workflow task was lost. Signals have the id RUN/COUNT. */
function wasHandled({ id }: Command, last = ''): boolean {
  const [run, count] = id.split('/');
  const [lastRun, lastCount] = last.split('/');
  return run === lastRun && Number(count) <= Number(lastCount);
}

/** The new annotation values, and then the signal, unless `handled` accounts for them. */
export function pendingCommands(
  fn: FunctionResource,
  handled: Record<string, string>,
  signal?: Command,
): PendingCommand[] {
  const annotated = annotatedValues(fn)
    .filter(([name, value]) => value !== handled[name])
    .map(([name, value]) => ({
      // A value may be used again later, but not before the status has been written.
      command: { name, id: `${name}/${fn.status.sequence}/${value}`, argument: name === 'pin' ? value : undefined },
      handled: { [name]: value },
    }));
  if (!signal || wasHandled(signal, handled.signal)) return annotated;
  return [...annotated, { command: signal, handled: signal.release ? {} : { signal: signal.id } }];
}
