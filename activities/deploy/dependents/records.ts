import { kinds } from '../../../crds/kinds.ts';
import { findRelease } from '../../../crds/observation.ts';
import type { Dependent } from '../dependent.ts';
import { releaseOf } from '../ownership.ts';

/** A release's record and build log stay for as long as the status lists the release. */
export const records: Dependent = {
  kind: kinds.controllerRevision,
  desired: () => [],
  keeps: ({ fn: { status } }, record) =>
    releaseOf(record) === status.attempt?.number || Boolean(findRelease(status, releaseOf(record))),
};
