import type { EnvVar, Resources } from '../../crds/fields.ts';
import type { FunctionResource } from '../../crds/function.ts';
import type { ReleaseSettings } from '../../crds/release.ts';
import { quantity } from '../support/quantity.ts';
import type { Cluster } from './cluster.ts';

// What a Function's builds and pods take from their surroundings: credentials, nodes and quotas.

export const ARCHITECTURE = 'kubernetes.io/arch';

export function pullSecretsOf({ build, deploy }: ReleaseSettings): { name: string }[] | undefined {
  const names = new Set([build.secretRef, ...(deploy.imagePullSecrets ?? [])].flatMap((ref) => ref?.name ?? []));
  return names.size > 0 ? [...names].map((name) => ({ name })) : undefined;
}

/** The most common architecture among the nodes that may run the function; the operator's own if it sees none. */
export function architectureFor(cluster: Cluster, { spec }: FunctionResource): string {
  const selector = spec.deploy.nodeSelector ?? {};
  const eligible = cluster.nodes
    .all()
    .map(({ metadata }) => metadata.labels ?? {})
    .filter((labels) =>
      Object.entries({ 'kubernetes.io/os': 'linux', ...selector }).every(([key, value]) => labels[key] === value),
    );
  const byArchitecture = [...Map.groupBy(eligible, (labels) => labels[ARCHITECTURE] ?? '')];
  const [common] =
    byArchitecture.sort(([a, these], [b, those]) => those.length - these.length || a.localeCompare(b))[0] ?? [];
  return selector[ARCHITECTURE] ?? (common || (process.arch === 'x64' ? 'amd64' : process.arch));
}

/** Later lists win, name by name. */
export function mergeEnv(...lists: (EnvVar[] | undefined)[]): EnvVar[] {
  return [...new Map(lists.flatMap((list) => list ?? []).map((variable) => [variable.name, variable])).values()];
}

/** Fills in the default requests. A default limit would throttle or kill, so it is set only where a quota demands one. */
export function fitQuotas(
  cluster: Cluster,
  namespace: string,
  chosen: Resources | undefined,
  defaults: Required<Resources>,
): Resources {
  const quotas = cluster.quotas.all().filter(({ metadata }) => metadata.namespace === namespace);
  const demanded = new Set(quotas.flatMap(({ spec }) => Object.keys(spec?.hard ?? {})));
  const requests = { ...chosen?.requests };
  const limits = { ...chosen?.limits };
  for (const [name, limit] of Object.entries(defaults.limits)) {
    if (limits[name] !== undefined) continue;
    const request = requests[name];
    if (demanded.has(`limits.${name}`))
      limits[name] = request !== undefined && quantity(request) > quantity(limit) ? request : limit;
    requests[name] = request ?? defaults.requests[name] ?? limit;
  }
  return { requests, limits };
}
