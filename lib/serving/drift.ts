import type { FunctionResource } from '../../crds/function.ts';
import type { Manifest } from '../kube/client.ts';
import type { Cluster } from '../kube/cluster.ts';
import { GROUP } from '../kube/kinds.ts';
import type { Owned } from '../kube/objects.ts';
import { isOwnedBy, ownedBy, releaseOf } from '../kube/ownership.ts';
import { hashOf } from '../support/hash.ts';
import { quantity } from '../support/quantity.ts';
import type { Dependent, Desired, ServingState } from './dependent.ts';

/** A hash of the last desired object, which shows when a field is no longer desired. */
export const APPLIED = `${GROUP}/applied`;

export interface Change {
  dependent: Dependent;
  /** Absent when the object is to go. */
  desired?: Manifest;
  live?: Owned;
  /** The live object may hold fields that are not desired, and that an apply would leave. */
  overwrite?: boolean;
}

/** True when the live value has all of the desired one. The server adds defaults, drops empty values and respells amounts. */
export function covers(live: unknown, desired: unknown): boolean {
  if (desired === undefined || desired === live) return true;
  if (Array.isArray(desired)) {
    const items: unknown[] = Array.isArray(live) ? live : [];
    return items.length === desired.length && desired.every((item, index) => covers(items[index], item));
  }
  if (desired && typeof desired === 'object') {
    return Object.entries(desired).every(([key, value]) =>
      covers((live as Record<string, unknown> | undefined)?.[key], value),
    );
  }
  return live === undefined ? !desired : quantity(live as string) === quantity(desired as string);
}

function changeFor(
  dependent: Dependent,
  fn: FunctionResource,
  wanted: Desired,
  live: Owned | undefined,
): Change | undefined {
  const { name = fn.metadata.name, labels: ownLabels, annotations, ...body } = wanted;
  const applied = hashOf([ownLabels, annotations, { ...body, spec: { ...body.spec, replicas: undefined } }]);
  const metadata = { ...ownedBy(fn, name, ownLabels), annotations: { ...annotations, [APPLIED]: applied } };
  const desired = { metadata, ...body };
  if (!live) return { dependent, desired };
  const overwrite = live.metadata.annotations?.[APPLIED] !== applied || live.edited?.some((field) => field in body);
  return overwrite || !covers(live, desired) ? { dependent, desired, live, overwrite } : undefined;
}

/** What it would take to make the Function's dependents as they should be. */
export function driftOf(cluster: Cluster, dependents: Dependent[], state: ServingState): Change[] {
  const { fn, releases } = state;
  const highest = releases[0]?.spec.number ?? 0;
  return dependents.flatMap((dependent) => {
    const owned = new Map(
      cluster
        .storeOf(dependent)
        .of(fn.metadata)
        .filter((object) => isOwnedBy(object, fn))
        .map((object) => [object.metadata.name, object]),
    );
    const changes: Change[] = [];
    for (const wanted of dependent.desired(state)) {
      const name = wanted.name ?? fn.metadata.name;
      const change = changeFor(dependent, fn, wanted, owned.get(name));
      if (change) changes.push(change);
      owned.delete(name);
    }
    for (const live of owned.values()) {
      // An object of a release that is not in the store yet is newer than the store.
      const spared =
        live.metadata.deletionTimestamp ?? ((releaseOf(live) ?? 0) > highest || dependent.keeps?.(state, live));
      if (!spared) changes.push({ dependent, live });
    }
    return changes;
  });
}
