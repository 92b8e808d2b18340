import type { Ref } from '../../crds/kinds.ts';
import { labels } from '../../crds/names.ts';
import type { Cluster } from '../clients/cluster.ts';
import { KubeError, type Manifest } from '../clients/kube.ts';
import type { Owned } from '../clients/objects.ts';
import { lasting, passing } from '../support/faults.ts';
import type { Desired, World } from './dependent.ts';
import { driftOf, type Change } from './drift.ts';
import { isOwnedBy, nameTaken, refusal, releaseOf } from './ownership.ts';

export interface Trouble {
  error: unknown;
  essential: boolean;
}

async function apply(cluster: Cluster, { fn }: World, change: Change, desired: Manifest): Promise<void> {
  const { dependent, live, overwrite } = change;
  const { kube } = cluster;
  const { kind } = dependent;
  const { metadata, ...body } = desired;
  const ref = metadata as Ref;
  // The store holds only labelled objects, so it cannot vouch that a name is free.
  const existing = live ?? (await kube.get<Owned>(kind, ref));
  if (existing && !isOwnedBy(existing, fn)) {
    const leftOver =
      existing.metadata.labels?.[labels.function] === fn.metadata.name && existing.metadata.ownerReferences;
    throw leftOver
      ? passing('NameTaken', `waiting for the earlier ${kind.kind} "${ref.name}" to go`)
      : nameTaken(kind, ref.name);
  }
  const bodyOver = (current: Owned | undefined): object =>
    current && dependent.specForUpdate
      ? { ...body, spec: dependent.specForUpdate(body.spec as Desired['spec'], current) }
      : body;
  try {
    let current = existing;
    if (live && overwrite) {
      current = await kube.patch<Owned>(kind, ref, [
        { op: 'test', path: '/metadata/uid', value: live.metadata.uid },
        ...Object.entries(bodyOver(live)).map(([field, value]: [string, unknown]) => ({
          op: 'add',
          path: `/${field}`,
          value,
        })),
      ]);
    }
    cluster.storeOf(dependent).remember(await kube.apply<Owned>(kind, { metadata, ...bodyOver(current) }));
  } catch (error) {
    if (!dependent.installWith || !(error instanceof KubeError) || error.code !== 404) refusal(error);
    throw lasting(
      'KindMissing',
      `the cluster has no CRD for ${kind.kind} in ${kind.apiVersion}; install ${dependent.installWith}`,
    );
  }
}

/** Applies what has drifted and prunes what is left over. Returns the trouble, essential first. */
export async function converge(cluster: Cluster, world: World): Promise<Trouble | undefined> {
  const changes = driftOf(cluster, world);
  const troubles: Trouble[] = [];
  const attempt = (change: Change, work: Promise<void>): Promise<unknown> =>
    work.catch((error: unknown) => troubles.push({ error, essential: change.dependent.essential ?? false }));

  await Promise.all(
    changes.flatMap((change) => (change.desired ? attempt(change, apply(cluster, world, change, change.desired)) : [])),
  );
  // While the Service may still point at a release, that release's pods must stay.
  const routeInDoubt = troubles.some(({ essential }) => essential);
  await Promise.all(
    changes.flatMap((change) => {
      const { dependent, desired, live } = change;
      const stays = desired ?? (routeInDoubt && live && releaseOf(live));
      return live && !stays ? attempt(change, cluster.kube.delete(dependent.kind, live.metadata)) : [];
    }),
  );
  return troubles.find(({ essential }) => essential) ?? troubles[0];
}
