import type { FunctionResource } from '../../../crds/function.ts';
import { kinds } from '../../kube/kinds.ts';
import { findCondition } from '../../kube/objects.ts';
import type { Dependent, Desired, Workload } from '../dependent.ts';
import { isOnKnative } from '../scale.ts';

/** Knative wants a revision's name to start with the whole name of its Service, which leaves less room than a workload's. */
export function revisionName({ metadata }: FunctionResource, { name }: Workload): string {
  return `${metadata.name}-${name.split('-').slice(-2).join('-').slice(0, -2)}`;
}

function templateName(spec: Desired['spec']): string | undefined {
  return (spec as { template?: { metadata?: { name?: string } } } | undefined)?.template?.metadata?.name;
}

/** Traffic is pinned to revisions by name, so a new one gets none until it is promoted. */
export const knativeService: Dependent = {
  kind: kinds.knativeService,
  essential: true,
  installWith: 'Knative Serving, or set deploy.target to deployment',
  desired({ fn, workloads, serving }) {
    const revisions = workloads.filter(({ release }) => isOnKnative(release));
    // It would hold on to the Service's name, which a Deployment that has taken over now needs.
    const [newest] = revisions.filter(({ release }) => release.spec.number >= (serving?.release.spec.number ?? 0));
    if (!newest) return [];
    const traffic = revisions.map((one) => ({
      revisionName: revisionName(fn, one),
      percent: one === serving ? 100 : 0,
    }));
    // Percentages must add up to 100. Until a revision is verified, they go to one that does not exist.
    if (!serving || !revisions.includes(serving))
      traffic.push({ revisionName: `${fn.metadata.name}-none`, percent: 100 });
    const template = { ...newest.template, metadata: { ...newest.template.metadata, name: revisionName(fn, newest) } };
    const labels = fn.spec.deploy.public ? undefined : { 'networking.knative.dev/visibility': 'cluster-local' };
    return [{ labels, spec: { template, traffic: traffic.toSorted((a, b) => b.percent - a.percent) } }];
  },
  // Knative fills in a template's defaults only when its name changes, and refuses any other difference.
  specForUpdate: (spec, live) =>
    templateName(spec) === templateName(live.spec) ? { ...spec, template: live.spec?.template } : spec,
  notReady(live) {
    const routes = findCondition(live, 'RoutesReady');
    return routes?.status === 'False'
      ? { reason: 'RouteNotReady', message: `Knative's route is not ready: ${routes.message}` }
      : undefined;
  },
};
