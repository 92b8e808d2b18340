import { GROUP } from '../../crds/kinds.ts';
import { labels } from '../../crds/names.ts';
import { highestReleaseNumber } from '../../crds/observation.ts';
import type { Cluster } from '../clients/cluster.ts';
import { FIELD_MANAGER, type Manifest } from '../clients/kube.ts';
import type { Owned } from '../clients/objects.ts';
import { hashOf } from '../support/hash.ts';
import { quantity } from '../support/quantity.ts';
import type { Dependent, Desired, World } from './dependent.ts';
import { isOwnedBy, ownedBy, releaseOf } from './ownership.ts';

/** A hash of the last desired object, which shows when a field is no longer desired. */
const APPLIED = `${GROUP}/applied`;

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

/** The top-level fields in which someone else has set something that is not theirs to set. */
function editedFields({ metadata }: Owned): string[] {
  const others = metadata.managedFields?.filter(
    ({ manager, subresource }) => manager !== FIELD_MANAGER && !subresource,
  );
  return (others ?? []).flatMap(({ fieldsV1 = {} }) =>
    Object.entries(fieldsV1).flatMap(([field, parts]) => {
      const { 'f:replicas': _replicas, 'f:template': template, ...rest } = parts as Record<string, object>;
      // Annotations on pods are left to others, which is how `kubectl rollout restart` works.
      const edited = Object.keys(rest).length > 0 || (template !== undefined && 'f:spec' in template);
      return edited ? field.slice('f:'.length) : [];
    }),
  );
}

/** Notes what others have edited, and drops a stored build log, before the store keeps an object. */
export function slimOwned(object: Owned): Owned {
  const isLog = object.metadata.labels?.[labels.role] === 'log';
  return { ...object, edited: editedFields(object), data: isLog ? undefined : object.data };
}

function changeFor(dependent: Dependent, { fn }: World, wanted: Desired, live: Owned | undefined): Change | undefined {
  const { name = fn.metadata.name, labels: ownLabels, annotations, ...body } = wanted;
  const applied = hashOf([ownLabels, annotations, { ...body, spec: { ...body.spec, replicas: undefined } }]);
  const metadata = { ...ownedBy(fn, name, ownLabels), annotations: { ...annotations, [APPLIED]: applied } };
  const desired = { metadata, ...body };
  if (!live) return { dependent, desired };
  const overwrite = live.metadata.annotations?.[APPLIED] !== applied || live.edited?.some((field) => field in body);
  return overwrite || !covers(live, desired) ? { dependent, desired, live, overwrite } : undefined;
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
    for (const wanted of dependent.desired(world)) {
      const name = wanted.name ?? fn.metadata.name;
      const change = changeFor(dependent, world, wanted, owned.get(name));
      if (change) changes.push(change);
      owned.delete(name);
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
