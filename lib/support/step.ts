import type { FunctionResource } from '../../crds/function.ts';
import type { Release, ReleaseStatus } from '../../crds/release.ts';

/** One attempt at one step of a release. */
export interface Step {
  fn: FunctionResource;
  release: Release;
  /** Counts from 1. */
  attempt: number;
  /** What the step has learned. It goes into the Release's status even when the step then fails. */
  result: Partial<ReleaseStatus>;
  signal: AbortSignal;
}
