import { kinds } from '../../kube/kinds.ts';
import { releaseOf } from '../../kube/ownership.ts';
import type { Dependent } from '../dependent.ts';

/** The build step makes and removes these. Pruning catches one whose release has been stopped. */
export const buildJobs: Dependent = {
  kind: kinds.job,
  desired: () => [],
  keeps: ({ releases }, job) => releases.some(({ spec, status }) => spec.number === releaseOf(job) && !status.outcome),
};
