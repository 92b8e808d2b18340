import type { FunctionResource } from '../../../crds/function.ts';
import { kinds } from '../../../crds/kinds.ts';
import { labels, podSelector } from '../../../crds/names.ts';
import { findRelease, reachedTraffic } from '../../../crds/observation.ts';
import type { Cluster } from '../../clients/cluster.ts';
import type { Dependent, Workload } from '../dependent.ts';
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
  keeps({ fn: { status }, recovering }, live) {
    const number = releaseOf(live);
    return (
      recovering && reachedTraffic(status.attempt?.number === number ? status.attempt : findRelease(status, number))
    );
  },
};

/**
 * Kubernetes' controllers share one view of pods, which can lag after an outage. Were the Service to move before they
 * count the new pods as ready, they would leave it with no endpoints.
 */
export function deploymentIsReady(cluster: Cluster, fn: FunctionResource, { name, replicas }: Workload): boolean {
  return Number(cluster.storeOf(deployment).get({ ...fn.metadata, name })?.status?.readyReplicas ?? 0) >= replicas;
}
