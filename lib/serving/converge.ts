import type { FunctionResource } from '../../crds/function.ts';
import { KubeError, tolerate, type Kube, type Manifest } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { kinds, type Kind } from '../kube/kinds.ts';
import { labels } from '../kube/names.ts';
import type { Owned } from '../kube/objects.ts';
import { isOwnedBy, nameTaken, refusal, releaseOf } from '../kube/ownership.ts';
import { terminal, transient } from '../support/errors.ts';
import { drainBusyPods } from './busy-pods.ts';
import type { Desired } from './dependent.ts';
import { APPLIED, type Change } from './drift.ts';

export interface Trouble {
  error: unknown;
  essential: boolean;
}

/** Refuses an object of the same name that is someone else's. One of ours that lost its owner, as in a restore, is taken back. */
function checkOwner(existing: Owned, fn: FunctionResource, kind: Kind): void {
  const { name, labels: found, annotations, ownerReferences } = existing.metadata;
  if (isOwnedBy(existing, fn)) return;
  if (found?.[labels.function] !== fn.metadata.name) throw nameTaken(kind, name);
  if (ownerReferences?.length) throw transient('NameTaken', `waiting for the earlier ${kind.kind} "${name}" to go`);
  if (!annotations?.[APPLIED]) throw nameTaken(kind, name);
}

async function write(kube: Kube, fn: FunctionResource, change: Change, desired: Manifest): Promise<Owned> {
  const { dependent, live, overwrite } = change;
  const { kind } = dependent;
  const { metadata, ...body } = desired;
  // Creating is far cheaper for the API server than applying, but only what an apply set can be removed by a later one.
  if (!live && Object.keys(metadata.annotations ?? {}).length === 1 && kind !== kinds.knativeService) {
    const created = await kube.create<Owned>(kind, desired).catch(tolerate(409));
    if (created) return created;
  }
  // The store holds only labelled objects, so it cannot vouch that a name is free.
  let current = live ?? (await kube.get<Owned>(kind, metadata));
  if (current) checkOwner(current, fn, kind);
  const bodyOver = (existing: Owned | undefined): object =>
    existing && dependent.specForUpdate
      ? { ...body, spec: dependent.specForUpdate(body.spec as Desired['spec'], existing) }
      : body;
  if (live && overwrite) {
    const fields = Object.entries(bodyOver(live) as Record<string, unknown>);
    current = await kube.patch<Owned>(kind, live.metadata, [
      { op: 'test', path: '/metadata/uid', value: live.metadata.uid },
      ...fields.map(([field, value]) => ({ op: 'add', path: `/${field}`, value })),
    ]);
  }
  return kube.apply<Owned>(kind, { metadata, ...bodyOver(current) });
}

async function apply(cluster: Cluster, fn: FunctionResource, change: Change, desired: Manifest): Promise<void> {
  const { kind, installWith } = change.dependent;
  try {
    cluster.storeOf(change.dependent).remember(await write(cluster.kube, fn, change, desired));
  } catch (error) {
    if (!installWith || !(error instanceof KubeError) || error.code !== 404) refusal(error);
    throw terminal(
      'KindMissing',
      `the cluster has no CRD for ${kind.kind} in ${kind.apiVersion}; install ${installWith}`,
    );
  }
}

async function remove(cluster: Cluster, fn: FunctionResource, { dependent }: Change, live: Owned): Promise<void> {
  if (dependent.kind === kinds.deployment) await drainBusyPods(cluster, fn, live);
  await cluster.kube.delete(dependent.kind, live.metadata);
}

/** Applies what has drifted and prunes what is left over. Returns the trouble, essential first. */
export async function converge(
  cluster: Cluster,
  fn: FunctionResource,
  changes: Change[],
): Promise<Trouble | undefined> {
  const troubles: Trouble[] = [];
  const attempt = (change: Change, work: Promise<void>): Promise<unknown> =>
    work.catch((error: unknown) => troubles.push({ error, essential: change.dependent.essential ?? false }));

  await Promise.all(
    changes.flatMap((change) => (change.desired ? attempt(change, apply(cluster, fn, change, change.desired)) : [])),
  );
  // While the Service may still point at a release, that release's pods must stay.
  const routeInDoubt = troubles.some(({ essential }) => essential);
  await Promise.all(
    changes.flatMap((change) => {
      const { desired, live } = change;
      const stays = desired ?? (routeInDoubt && live && releaseOf(live));
      return live && !stays ? attempt(change, remove(cluster, fn, change, live)) : [];
    }),
  );
  return troubles.find(({ essential }) => essential) ?? troubles[0];
}
