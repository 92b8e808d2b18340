import { kinds } from '../../../crds/kinds.ts';
import { labels, podSelector } from '../../../crds/names.ts';
import { findRelease, reachedTraffic } from '../../../crds/observation.ts';
import type { Dependent } from '../dependent.ts';
import { releaseOf } from '../ownership.ts';
import { podTemplate } from '../pod.ts';

/** One for the serving release, and one for the release that is being tried. */
export const deployment: Dependent = {
  kind: kinds.deployment,
  essential: true,
  desired: ({ fn, serving, candidate }) =>
    [serving, candidate]
      .flatMap((workload) => (workload?.record.target === 'deployment' ? workload : []))
      .map((workload) => ({
        name: workload.name,
        labels: { [labels.release]: String(workload.number) },
        spec: {
          replicas: workload.replicas,
          selector: { matchLabels: podSelector(fn.metadata, workload.number) },
          template: podTemplate(fn, workload),
        },
      })),
  // After an outage a node's proxy can be many seconds behind, and still send requests to a release that has been left.
  keeps: ({ fn, recovering }, live) => recovering && reachedTraffic(findRelease(fn.status, releaseOf(live))),
};
