import { kinds } from '../../kube/kinds.ts';
import { labels } from '../../kube/names.ts';
import { releaseOf } from '../../kube/ownership.ts';
import type { Dependent } from '../dependent.ts';

/** A release's logs stay for as long as the Release does. */
export const storedLogs: Dependent = {
  kind: kinds.controllerRevision,
  desired: () => [],
  keeps: ({ releases }, log) =>
    Boolean(log.metadata.labels?.[labels.role]) && releases.some(({ spec }) => spec.number === releaseOf(log)),
};
