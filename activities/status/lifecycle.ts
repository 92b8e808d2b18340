import type { FunctionResource } from '../../crds/function.ts';
import { kinds, type Ref } from '../../crds/kinds.ts';
import { FINALIZER } from '../../crds/names.ts';
import type { Observation } from '../../crds/observation.ts';
import type { Subject } from '../../crds/protocol.ts';
import type { FunctionStatus } from '../../crds/status.ts';
import { tolerate } from '../clients/kube.ts';
import { isOwnedBy } from '../deploy/ownership.ts';
import { fetchRecords } from '../deploy/world.ts';
import { deleteSchedules } from '../schedules/sync.ts';
import type { Services } from '../services.ts';
import { observationOf } from './observe.ts';

/** The resource version makes the write fail, and be tried again, rather than drop someone else's finalizer. */
async function setFinalizers(
  { cluster }: Services,
  { metadata }: FunctionResource,
  finalizers: string[],
): Promise<void> {
  const patch = { metadata: { finalizers, resourceVersion: metadata.resourceVersion } };
  const written = await cluster.kube.patch<FunctionResource>(kinds.function, metadata, patch).catch(tolerate(404));
  // The answer to the last finalizer's removal is an object that no longer exists.
  if (written && !metadata.deletionTimestamp) cluster.functions.remember(written);
}

async function look(services: Services, fn: FunctionResource): Promise<Observation> {
  await fetchRecords(services.cluster, fn);
  return (await observationOf(services, fn)).seen;
}

/** Gives a new workflow run its state. */
export async function load(
  services: Services,
  ref: Ref,
): Promise<{ status: FunctionStatus; seen: Observation } | undefined> {
  const fn = await services.cluster.readFunction(ref);
  if (!fn) return undefined;
  const { finalizers = [], deletionTimestamp } = fn.metadata;
  if (!finalizers.includes(FINALIZER)) {
    if (deletionTimestamp) return undefined;
    await setFinalizers(services, fn, [...finalizers, FINALIZER]);
  }
  return { status: fn.status, seen: await look(services, fn) };
}

export async function observe(services: Services, subject: Subject): Promise<Observation | undefined> {
  const fn = await services.cluster.functionFor(subject);
  return fn && look(services, fn);
}

/** Kubernetes' garbage collector can miss a deletion that a namesake follows, if its watch was down in between. */
async function deleteOwned({ cluster }: Services, fn: FunctionResource): Promise<void> {
  if (fn.metadata.finalizers?.includes('orphan')) return;
  const deletions = [...cluster.owned.values()].flatMap((store) =>
    store
      .of(fn.metadata)
      .filter((object) => isOwnedBy(object, fn))
      // One that has changed since may just have been orphaned on purpose, so it is left to the collector.
      .map(({ metadata }) => cluster.kube.delete(store.kind, metadata, metadata.resourceVersion)),
  );
  await Promise.all(deletions);
}

/** Removes the schedules and the dependents, and lets the Function go. It needs no Secret, so none can block it. */
export async function finalize(services: Services, subject: Subject, schedules: string[]): Promise<void> {
  await deleteSchedules(services, subject, schedules);
  const fn = await services.cluster.readFunction(subject);
  const finalizers = fn?.metadata.finalizers ?? [];
  if (fn?.metadata.uid !== subject.uid || !finalizers.includes(FINALIZER)) return;
  await deleteOwned(services, fn);
  await setFinalizers(
    services,
    fn,
    finalizers.filter((name) => name !== FINALIZER),
  );
}
