import { kinds } from '../../../crds/kinds.ts';
import type { Dependent } from '../dependent.ts';
import { releaseOf } from '../ownership.ts';

/** The build step makes and removes these. Pruning catches one that a crash left behind. */
export const buildJobs: Dependent = {
  kind: kinds.job,
  desired: () => [],
  keeps: ({ fn: { status } }, job) => releaseOf(job) === status.attempt?.number && !status.attempt?.finishedAt,
};
