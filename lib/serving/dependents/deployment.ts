import type { V1DeploymentSpec } from '@kubernetes/client-node';
import { kinds } from '../../kube/kinds.ts';
import { labels, podSelector } from '../../kube/names.ts';
import type { Dependent } from '../dependent.ts';
import { isOnKnative } from '../scale.ts';

/** One for the release that serves, one for any that stands by, and one for any that is being tried. */
export const deployment: Dependent = {
  kind: kinds.deployment,
  essential: true,
  desired: ({ fn, workloads }) =>
    workloads
      .filter(({ release }) => !isOnKnative(release))
      .map(({ name, replicas, template }) => ({
        name,
        labels: { [labels.release]: template.metadata?.labels?.[labels.release] ?? '' },
        spec: {
          replicas,
          selector: { matchLabels: podSelector(fn.metadata, name) },
          template,
        } satisfies V1DeploymentSpec,
      })),
  // Dropping an annotation that someone else put on the pods, as `kubectl rollout restart` does, would restart them.
  specForUpdate(spec, live) {
    const { template } = spec as V1DeploymentSpec;
    const added = (live.spec as unknown as V1DeploymentSpec).template.metadata?.annotations;
    const annotations = { ...added, ...template.metadata?.annotations };
    return { ...spec, template: { ...template, metadata: { ...template.metadata, annotations } } };
  },
  // After an outage a node's proxy can be many seconds behind, and still send requests to a release that has been left.
  keeps: (state, { metadata: { name } }) =>
    state.isFinishing(name) ||
    (state.recovering && state.releases.some(({ status }) => status.workload === name && status.promotedAt)),
};
