import type { V1DeploymentSpec, V1PodTemplateSpec } from '@kubernetes/client-node';
import type { FunctionResource } from '../../crds/function.ts';
import type { KubeObject } from '../../crds/metadata.ts';
import type { Release } from '../../crds/release.ts';
import type { Cluster } from '../kube/cluster.ts';
import { FINALIZER } from '../kube/names.ts';
import { isOwnedBy } from '../kube/ownership.ts';
import { deployment } from '../serving/dependents/deployment.ts';
import { podSettingsOf } from '../serving/pod-settings.ts';
import { podTemplate } from '../serving/pod.ts';
import type { ReleaseRecords } from './records.ts';

/** A restore makes objects one at a time, in an order of its own. These are how long the next is waited for. */
const PATIENCE_MILLISECONDS = { firstRelease: 60_000, nextRelease: 5000 };

function isOrphan({ metadata }: Release): boolean {
  return !metadata.ownerReferences?.length;
}

function restoredReleases(cluster: Cluster, fn: FunctionResource): Release[] {
  return cluster.releases
    .of(fn.metadata)
    .filter((release) => isOrphan(release) || (release.statusLost && isOwnedBy(release, fn)));
}

export function needsRestoring(cluster: Cluster, fn: FunctionResource): boolean {
  return restoredReleases(cluster, fn).length > 0;
}

/** How many more milliseconds to wait for Releases that a restore may still bring. Without them, a hold would be lost. */
export function restoreWait(cluster: Cluster, fn: FunctionResource): number {
  if (fn.status.attempt) return 0;
  const releases = cluster.releases.of(fn.metadata);
  const since = (object: KubeObject): number => Date.now() - Date.parse(object.metadata.creationTimestamp);
  // Only the operator adds its finalizer, and only to a Function that has a status.
  const isRestored = releases.length === 0 && fn.metadata.finalizers?.includes(FINALIZER);
  if (isRestored) return PATIENCE_MILLISECONDS.firstRelease - since(fn);
  return Math.max(0, ...releases.filter(isOrphan).map((release) => PATIENCE_MILLISECONDS.nextRelease - since(release)));
}

/** The template of a release that has none on record: that of its Deployment if it has one, so that no pod restarts. */
export function recoverTemplate(cluster: Cluster, release: Release): V1PodTemplateSpec | undefined {
  const { workload, artifact, template } = release.status;
  if (template ?? (!workload || !artifact)) return template;
  const live = cluster.storeOf(deployment).get({ namespace: release.metadata.namespace, name: workload });
  const running = (live?.spec as V1DeploymentSpec | undefined)?.template;
  if (!running) return podTemplate(cluster, release, workload, artifact, podSettingsOf(cluster, release, artifact));
  const { 'kubectl.kubernetes.io/restartedAt': _restart, ...annotations } = running.metadata?.annotations ?? {};
  return { metadata: { labels: running.metadata?.labels, annotations }, spec: running.spec };
}

/** Takes up Releases that have lost their status or their owner, as all do in a restore from backup. */
export async function restoreReleases(
  cluster: Cluster,
  records: ReleaseRecords,
  fn: FunctionResource,
): Promise<Release[]> {
  const restore = (release: Release): Promise<Release> =>
    records.write(release, { template: recoverTemplate(cluster, release) }, fn);
  return Promise.all(restoredReleases(cluster, fn).map(restore));
}
