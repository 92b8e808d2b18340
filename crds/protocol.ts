import type { Ref } from './kinds.ts';
import type { Release } from './status.ts';

/** Tells an activity which Function to work for, and how fresh its view of the status must be. */
export interface Subject extends Ref {
  uid: string;
  sequence: number;
}

export interface StepInput extends Subject {
  release: number;
}

/** What a step learned. A failure carries it too, as its first detail. */
export type Findings = Partial<Pick<Release, 'commit' | 'tree' | 'built' | 'image' | 'config' | 'answer'>>;

export interface Notice {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

/** The failure type which says that the resource has moved on without this workflow run. */
export const STALE = 'Stale';

export const SEARCH_ATTRIBUTES = {
  cluster: 'FuncflowCluster',
  namespace: 'FuncflowNamespace',
  function: 'FuncflowFunction',
  phase: 'FuncflowPhase',
} as const;
