import type { FunctionResource } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import type { Release } from '../../crds/release.ts';
import type { Cluster } from '../kube/cluster.ts';
import { specInputs, type Input } from '../kube/inputs.ts';
import { kinds } from '../kube/kinds.ts';
import { releaseRef } from '../kube/names.ts';
import type { KubeServices } from '../kube/services.ts';
import { healthOf } from '../serving/health.ts';
import { candidateRelease, latestRelease, servingRelease } from './history.ts';
import { releasesOf, servingStateOf, workloadFor } from './serving-state.ts';
import type { Situation } from './situation.ts';

/** The Secrets and ConfigMaps whose changes matter to a Function. */
export function watchedInputs(fn: FunctionResource, releases: Release[]): Input[] {
  const current = [servingRelease(releases), candidateRelease(releases), latestRelease(releases)];
  const used = current.flatMap((release) =>
    release ? [...specInputs(release.spec), ...Object.keys(release.status.config ?? {})] : [],
  );
  return [...new Set([...specInputs(fn.spec), ...used])];
}

/** Looks at a Function through the stores. `fresh` reads its Secrets and ConfigMaps from the API server. */
export async function observe(services: KubeServices, ref: Ref, fresh = false): Promise<Situation | undefined> {
  const { cluster, inputs } = services;
  const before = cluster.functions.get(ref);
  const watched = before ? watchedInputs(before, releasesOf(cluster, before)) : [];
  const fingerprints = await inputs.fingerprints(ref.namespace, watched, fresh);
  const fn = cluster.functions.get(ref);
  if (!fn) return undefined;
  const state = servingStateOf(cluster, fn);
  const { releases } = state;
  // The stores may have moved on during the wait.
  if (watchedInputs(fn, releases).some((input) => !(input in fingerprints))) return observe(services, ref, fresh);
  const health = releases.flatMap((release) => {
    const workload = workloadFor(state, release);
    return workload ? [[release.spec.number, healthOf(cluster, fn, workload)] as const] : [];
  });
  return { fn, releases, now: new Date().toISOString(), inputs: fingerprints, health: Object.fromEntries(health) };
}

/**
 * Reads a Function and its live Releases from the API server. Another replica may have written what this one's
 * watches have not brought yet, and acting on the older state would undo that.
 */
export async function refreshStores(cluster: Cluster, fn: FunctionResource): Promise<void> {
  const read = async (number: number): Promise<boolean> => {
    const release = await cluster.kube.get<Release>(kinds.release, releaseRef(fn.metadata, number));
    if (release) cluster.releases.remember(release);
    return Boolean(release);
  };
  const readFrom = async (number: number): Promise<unknown> => (await read(number)) && readFrom(number + 1);
  const releases = releasesOf(cluster, fn);
  await Promise.all([
    cluster.readFunction(fn.metadata),
    readFrom((releases[0]?.spec.number ?? 0) + 1),
    ...releases.filter(({ status }) => !status.finishedAt).map(({ spec }) => read(spec.number)),
  ]);
}
