import { kinds } from '../../kube/kinds.ts';
import { builderRef } from '../../kube/names.ts';
import type { Dependent } from '../dependent.ts';

/** Builds make a Function's builder, and its keeper ends it. Pruning catches any other Job. */
export const buildJobs: Dependent = {
  kind: kinds.job,
  desired: () => [],
  keeps: ({ fn }, job) => job.metadata.name === builderRef(fn.metadata).name,
};
