import type { FunctionResource } from '../../../crds/function.ts';
import { kinds } from '../../../crds/kinds.ts';
import type { Cluster } from '../../clients/cluster.ts';
import { findCondition } from '../../clients/objects.ts';
import type { Dependent, Desired, Workload } from '../dependent.ts';
import { podTemplate } from '../pod.ts';
import { chosenScale } from '../record.ts';

/** Knative wants a revision's name to start with the whole name of its Service, which leaves little room. */
function revisionName({ metadata }: FunctionResource, { number }: Workload): string {
  return `${metadata.name}-${number}-${metadata.uid.slice(0, 4)}`;
}

function templateName(spec: Desired['spec']): string | undefined {
  return (spec?.template as { metadata?: { name?: string } } | undefined)?.metadata?.name;
}

function scaleAnnotations(fn: FunctionResource, { record }: Workload): Record<string, string> {
  const { replicas, autoscale } = chosenScale(fn, record);
  const values = {
    'min-scale': autoscale ? autoscale.min : replicas,
    'max-scale': autoscale?.max ?? replicas,
    target: autoscale?.concurrency,
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) =>
      value ? [[`autoscaling.knative.dev/${key}`, String(value)]] : [],
    ),
  );
}

/** Traffic is pinned to revisions by name, so a new one gets none until it is promoted. */
export const knativeService: Dependent = {
  kind: kinds.knativeService,
  essential: true,
  installWith: 'Knative Serving, or set deploy.target to deployment',
  desired({ fn, candidate, routed }) {
    const [next, current] = [candidate, routed].map((workload) =>
      workload?.record.target === 'knative' ? workload : undefined,
    );
    const newest = next ?? current;
    if (!newest) return [];
    const { metadata, spec } = podTemplate(fn, newest);
    const annotations = { ...metadata.annotations, ...scaleAnnotations(fn, newest) };
    // Percentages must add up to 100. Until a revision is verified, they go to one that does not exist.
    const traffic = [{ revisionName: current ? revisionName(fn, current) : `${fn.metadata.name}-none`, percent: 100 }];
    if (next && next !== current) traffic.push({ revisionName: revisionName(fn, next), percent: 0 });
    return [
      { spec: { template: { metadata: { ...metadata, name: revisionName(fn, newest), annotations }, spec }, traffic } },
    ];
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

export function revisionIsReady(cluster: Cluster, fn: FunctionResource, workload: Workload): boolean {
  return (
    cluster.storeOf(knativeService).get(fn.metadata)?.status?.latestReadyRevisionName === revisionName(fn, workload)
  );
}

export function routeHasMoved(cluster: Cluster, fn: FunctionResource, workload: Workload): boolean {
  const live = cluster.storeOf(knativeService).get(fn.metadata);
  const traffic = (live?.status?.traffic ?? []) as { revisionName: string; percent: number }[];
  const moved = traffic.some((target) => target.revisionName === revisionName(fn, workload) && target.percent === 100);
  return moved && findCondition(live, 'RoutesReady')?.status === 'True';
}
