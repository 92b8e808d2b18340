import { COMMANDS, type Command } from '../../crds/names.ts';
import { runningRelease, type Observation } from '../../crds/observation.ts';
import type { Notice } from '../../crds/protocol.ts';
import type { FunctionStatus } from '../../crds/status.ts';
import { planRelease, rollbackTarget, triggerFor, type Trigger } from './plan.ts';

/** A command that came as a signal. Its token goes into the status with its effect, so it acts once. */
export interface Signalled {
  command: Command;
  token: string;
}

export interface Inbox {
  signals: Signalled[];
  /** The tree that the watcher last found on the remote. Only a hint: the clone step asks the remote itself. */
  pushedTree?: string;
}

export interface Decision {
  notices: Notice[];
  /** The step that is backing off should try now. */
  tryNow: boolean;
}

export function unhandled(signals: Signalled[], status: FunctionStatus): Signalled[] {
  return signals.slice(signals.findIndex(({ token }) => token === status.handled?.signal) + 1);
}

/**
 * The Function's state logic. It edits the status, and the saga follows that: an attempt without an outcome
 * runs, and one with an outcome is undone. Whatever must wait for an undo is left for the next call.
 */
export function decide(status: FunctionStatus, seen: Observation, inbox: Inbox, now: string): Decision {
  const decision: Decision = { notices: [], tryNow: false };
  const before = status.attempt;
  const { pushedTree } = inbox;
  const undoing = (): boolean => Boolean(status.attempt?.outcome && !status.attempt.finishedAt);

  /** Starts a release, or else clears the way for it. Returns whether it started. */
  function start(trigger: Trigger): boolean {
    // One that was planned in this very call has done nothing, so it gives way without an undo.
    if (status.attempt !== before && runningRelease(status)) status.attempt = before;
    const running = runningRelease(status);
    if (running) running.outcome = 'Superseded';
    if (undoing()) return false;
    status.attempt = planRelease(status, seen, trigger, now, pushedTree);
    inbox.pushedTree = undefined;
    return true;
  }

  function followChanges(): void {
    const { attempt } = status;
    const running = runningRelease(status);
    if (seen.deleting || seen.suspended) {
      if (running) running.outcome = 'Superseded';
      return;
    }
    // A release that was cancelled before it saw any tree takes the first one as its own, and stays cancelled.
    if (attempt?.outcome === 'Cancelled') attempt.tree ??= inbox.pushedTree;
    if (attempt?.tree === inbox.pushedTree) inbox.pushedTree = undefined;
    const awaitsClone = running?.stage === 'clone' && !running.reason;
    const trigger = triggerFor(status, seen, awaitsClone ? undefined : inbox.pushedTree);
    if (trigger) start(trigger);
  }

  /** Returns whether the command is done with, or why it makes no sense now. */
  function obey(command: Command): boolean | string {
    if (seen.deleting) return 'the Function is being deleted';
    if (seen.suspended) return 'the Function is suspended';
    if (undoing()) return false;
    const running = runningRelease(status);
    if (command === 'rebuild') return start('Rebuild');
    if (command === 'rollback') {
      const target = seen.deploys ? rollbackTarget(status) : undefined;
      return target && seen.records.includes(target.number) ? start('Rollback') : 'there is no earlier good release';
    }
    if (command === 'cancel') {
      if (running) running.outcome = 'Cancelled';
      return running ? true : 'no release is running';
    }
    if (running) return (decision.tryNow = Boolean(running.reason)) || 'a release is running';
    return status.attempt?.outcome === 'Succeeded'
      ? 'the last release succeeded; rebuild makes a new one'
      : start('Retry');
  }

  function handle(command: Command, slot: string, token: string): boolean {
    const result = obey(command);
    if (result === false) return false;
    if (result !== true) {
      decision.notices.push({ type: 'Warning', reason: 'SignalIgnored', message: `Ignored ${command}: ${result}` });
    }
    status.handled = { ...status.handled, [slot]: token };
    return true;
  }

  // Annotations that a Function is born with are left-overs in its manifest, not requests.
  if (status.observedGeneration < 0) status.handled = { ...seen.annotations };
  followChanges();
  for (const { command, token } of unhandled(inbox.signals, status)) if (!handle(command, 'signal', token)) break;
  for (const command of COMMANDS) {
    const value = seen.annotations[command];
    if (value !== undefined && value !== status.handled?.[command] && !handle(command, command, value)) break;
  }
  return decision;
}
