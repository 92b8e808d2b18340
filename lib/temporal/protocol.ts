// What workflows and the rest of the operator agree on.

import type { Ref } from '../../crds/metadata.ts';
import type { StepName } from '../../crds/release.ts';
import type { FunctionStatus, Outcome } from '../../crds/status.ts';

export const SEARCH_ATTRIBUTES = {
  cluster: 'FuncflowCluster',
  namespace: 'FuncflowNamespace',
  function: 'FuncflowFunction',
  phase: 'FuncflowPhase',
} as const;

export const WORKFLOW_TYPES = {
  function: 'functionOverview',
  release: 'releaseWorkflow',
  followUp: 'followUp',
  invocation: 'invocationWorkflow',
  scheduledRun: 'scheduledRun',
} as const;

/** The operator's own signal. It only says "look again", so sending it by hand changes nothing. */
export const CHANGED = 'changed';

/** The failure type which says that the resource has moved on without this workflow run. */
export const STALE = 'Stale';

/** Names an object, and not a later one of the same name. */
export type Subject = Ref & { uid: string };

export type ReleaseSubject = Subject & { fn: Ref; number: number };

/** A signal as it arrived. */
export interface Signal {
  name: string;
  /** The start of its payload as JSON, unless that was empty. */
  argument?: string;
  /** How many signals the run had received by then, apart from `changed`. */
  count: number;
  /** True for Temporal's Request Cancellation, which no reset repeats. */
  isCancellation?: boolean;
}

/** What a Function's workflow shows. */
export interface Overview {
  status: Pick<FunctionStatus, 'message' | 'serving' | 'commit' | 'image'> & { phase: string };
  page: string;
  /** Differs when the status or the operator's code does. */
  version: string;
}

/** What a release's workflow knows of its Release. Nothing of the spec is here, since a variable can hold a password. */
export interface Progress {
  /** Grows with each write of the Release. */
  version: number;
  steps: StepName[];
  /** The step to run or that was stopped. Unset once the release has succeeded. */
  step?: StepName;
  /** Set while the step is expected to take a moment. */
  isBrief?: boolean;
  outcome?: Outcome;
  finished: boolean;
  bakeUntil?: string;
  isApproved?: boolean;
  retryRequestedAt?: string;
  reason?: string;
  /** The result in plain text, and the whole state in Markdown. */
  summary: string;
  page: string;
}

export function workflowPath(temporalNamespace: string, workflowId: string): string {
  return `/namespaces/${temporalNamespace}/workflows/${encodeURIComponent(workflowId)}`;
}
