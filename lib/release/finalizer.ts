import type { FunctionResource } from '../../crds/function.ts';
import { tolerate } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { kinds } from '../kube/kinds.ts';
import { FINALIZER } from '../kube/names.ts';
import { isOwnedBy } from '../kube/ownership.ts';
import type { ReleaseServices } from './services.ts';

/** The resource version makes the write fail, and be tried again, rather than drop someone else's finalizer. */
async function setFinalizers(cluster: Cluster, { metadata }: FunctionResource, finalizers: string[]): Promise<void> {
  const patch = { metadata: { finalizers, resourceVersion: metadata.resourceVersion } };
  const written = await cluster.kube.patch<FunctionResource>(kinds.function, metadata, patch).catch(tolerate(404));
  // The answer to the last finalizer's removal is an object that no longer exists.
  if (written && !metadata.deletionTimestamp) cluster.functions.remember(written);
}

export async function addFinalizer(cluster: Cluster, fn: FunctionResource): Promise<void> {
  const { finalizers = [], deletionTimestamp } = fn.metadata;
  if (!deletionTimestamp && !finalizers.includes(FINALIZER))
    await setFinalizers(cluster, fn, [...finalizers, FINALIZER]);
}

/** Kubernetes' garbage collector can miss a deletion that a namesake follows, if its watch was down in between. */
async function deleteOwned(cluster: Cluster, fn: FunctionResource): Promise<void> {
  if (fn.metadata.finalizers?.includes('orphan')) return;
  const deletions = [cluster.releases, ...cluster.owned.values()].flatMap((store) =>
    store
      .of(fn.metadata)
      .filter((object) => isOwnedBy(object, fn))
      // One that has changed since may just have been orphaned on purpose, so it is left to the collector.
      .map(({ metadata }) => cluster.kube.delete(store.kind, metadata, { resourceVersion: metadata.resourceVersion })),
  );
  await Promise.all(deletions);
}

/** Removes the schedules, the Releases and the dependents, and lets the Function go. It needs no Secret, so none can block it. */
export async function finalize({ cluster, schedules }: ReleaseServices, deleted: FunctionResource): Promise<void> {
  if (!deleted.metadata.finalizers?.includes(FINALIZER)) return;
  await schedules.removeAll(deleted);
  const fn = await cluster.readFunction(deleted.metadata);
  if (fn?.metadata.uid !== deleted.metadata.uid) return;
  await deleteOwned(cluster, fn);
  await setFinalizers(cluster, fn, fn.metadata.finalizers?.filter((name) => name !== FINALIZER) ?? []);
}
