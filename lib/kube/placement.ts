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

/** An image's name as the nodes know it. */
export function pullName({ pullHosts }: Cluster, image: string): string {
  return image.replace(/^[^/]+(?=\/)/, (host) => pullHosts.get(host) ?? host);
}

/** The architectures of the nodes that may run the function, the most common first. */
export function architecturesFor(cluster: Cluster, { spec }: FunctionResource): string[] {
  const selector = spec.deploy.nodeSelector ?? {};
  const eligible = cluster.nodes
    .all()
    .map(({ metadata }) => metadata.labels ?? {})
    .filter((labels) =>
      Object.entries({ 'kubernetes.io/os': 'linux', ...selector }).every(([key, value]) => labels[key] === value),
    );
  const byArchitecture = [...Map.groupBy(eligible, (labels) => labels[ARCHITECTURE] ?? '')];
  return byArchitecture
    .sort(([a, these], [b, those]) => those.length - these.length || a.localeCompare(b))
    .flatMap(([name]) => name || []);
}

/** The one to build for. It is the operator's own if it sees no node. */
export function architectureFor(cluster: Cluster, fn: FunctionResource): string {
  const own = process.arch === 'x64' ? 'amd64' : process.arch;
  return fn.spec.deploy.nodeSelector?.[ARCHITECTURE] ?? architecturesFor(cluster, fn)[0] ?? own;
}

/** Later lists win, name by name. */
export function mergeEnv(...lists: (EnvVar[] | undefined)[]): EnvVar[] {
  return [...new Map(lists.flatMap((list) => list ?? []).map((variable) => [variable.name, variable])).values()];
}

/** What the namespace's LimitRanges allow of one resource, and the limit that they give a container without one. */
function limitRangeOf(
  cluster: Cluster,
  namespace: string,
  name: string,
): { min: number; max: number; ratio: number; limit?: number } {
  const ranges = cluster.limitRanges
    .all()
    .flatMap(({ metadata, spec }) => (metadata.namespace === namespace ? (spec?.limits ?? []) : []))
    .filter(({ type }) => type === 'Container' || type === 'Pod');
  const all = (field: 'min' | 'max' | 'default' | 'maxLimitRequestRatio'): number[] =>
    ranges.flatMap((range) => (range[field]?.[name] ? quantity(range[field][name]) : []));
  return {
    min: Math.max(0, ...all('min')),
    max: Math.min(...all('max')),
    ratio: Math.min(...all('maxLimitRequestRatio')),
    limit: all('default')[0],
  };
}

/** Fills in default requests that the namespace admits. A limit would throttle or kill, so one is set only if demanded. */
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
  for (const [name, usualLimit] of Object.entries(defaults.limits)) {
    if (limits[name] !== undefined) continue;
    const range = limitRangeOf(cluster, namespace, name);
    const spelt = (amount: number, usual: string | number): string | number =>
      amount === quantity(usual) ? usual : name === 'cpu' ? `${Math.ceil(amount * 1000 - 1e-6)}m` : Math.ceil(amount);
    const usual = requests[name] ?? defaults.requests[name] ?? usualLimit;
    const needsLimit =
      demanded.has(`limits.${name}`) || (range.limit === undefined && Math.min(range.max, range.ratio) < Infinity);
    const ownLimit = Math.min(range.max, Math.max(quantity(usualLimit), quantity(usual), range.min));
    if (needsLimit) limits[name] = spelt(ownLimit, ownLimit === quantity(usual) ? usual : usualLimit);
    const limit = needsLimit ? ownLimit : (range.limit ?? Infinity);
    const least = Math.max(range.min, range.ratio < Infinity ? limit / range.ratio : 0);
    requests[name] ??= spelt(Math.min(limit, Math.max(quantity(usual), least)), usual);
  }
  return { requests, limits };
}
