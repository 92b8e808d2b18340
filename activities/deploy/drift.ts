import { GROUP } from '../../crds/kinds.ts';
import { highestReleaseNumber } from '../../crds/observation.ts';
import type { Cluster } from '../clients/cluster.ts';
import { FIELD_MANAGER, type Manifest } from '../clients/kube.ts';
import type { Owned } from '../clients/objects.ts';
import { hashOf } from '../support/hash.ts';
import { quantity } from '../support/quantity.ts';
import type { Dependent, World } from './dependent.ts';
import { isOwnedBy, ownedBy, releaseOf } from './ownership.ts';

/** A hash of the last desired object, which shows when a field is no longer desired. */
const APPLIED = `${GROUP}/applied`;

export interface Change {
  dependent: Dependent;
  /** Absent when the object is to go. */
  desired?: Manifest;
  live?: Owned;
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

/** Notes whether someone else has set part of the spec, and drops a stored build log, before the store keeps an object. */
export function slimOwned(object: Owned): Owned {
  const edited = object.metadata.managedFields?.some(({ manager, subresource, fieldsV1 }) => {
    if (manager === FIELD_MANAGER || subresource) return false;
    const {
      'f:replicas': _replicas,
      'f:template': template,
      ...rest
    } = (fieldsV1?.['f:spec'] ?? {}) as Record<string, object>;
    // Annotations on pods are left to others, which is how `kubectl rollout restart` works.
    return Object.keys(rest).length > 0 || (template !== undefined && 'f:spec' in template);
  });
  return {
    ...object,
    edited,
    data: (object.data as { log?: string } | undefined)?.log === undefined ? object.data : undefined,
  };
}

/** What it would take to make the Function's dependents as they should be. */
export function driftOf(cluster: Cluster, world: World): Change[] {
  const { fn } = world;
  const highest = highestReleaseNumber(fn.status);
  return [...cluster.owned].flatMap(([dependent, store]) => {
    const owned = new Map(
      store
        .of(fn.metadata)
        .filter((object) => isOwnedBy(object, fn))
        .map((object) => [object.metadata.name, object]),
    );
    const changes: Change[] = [];
    for (const { name = fn.metadata.name, labels, annotations, spec } of dependent.desired(world)) {
      const metadata = {
        ...ownedBy(fn, name, labels),
        annotations: { ...annotations, [APPLIED]: hashOf([labels, annotations, { ...spec, replicas: undefined }]) },
      };
      const live = owned.get(name);
      owned.delete(name);
      if (!live || live.edited || !covers(live, { metadata, spec }))
        changes.push({ dependent, desired: { metadata, spec }, live });
    }
    for (const live of owned.values()) {
      // An object of a release that this status has not heard of is newer than the status.
      const spared =
        live.metadata.deletionTimestamp ?? ((releaseOf(live) ?? 0) > highest || dependent.keeps?.(world, live));
      if (!spared) changes.push({ dependent, live });
    }
    return changes;
  });
}
