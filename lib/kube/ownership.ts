import type { FunctionResource } from '../../crds/function.ts';
import type { KubeObject } from '../../crds/metadata.ts';
import { terminal, transient } from '../support/errors.ts';
import { FIELD_MANAGER, KubeError, type Manifest } from './client.ts';
import { kinds, type Kind } from './kinds.ts';
import { labels } from './names.ts';
import type { Owned } from './objects.ts';
import { lacksRoom } from './pods.ts';

export function ownedBy(
  { metadata }: FunctionResource,
  name: string,
  more?: Record<string, string>,
): Manifest['metadata'] {
  const { apiVersion, kind } = kinds.function;
  return {
    namespace: metadata.namespace,
    name,
    labels: { ...more, [labels.function]: metadata.name },
    ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }],
  };
}

export function isOwnedBy(object: KubeObject, fn: FunctionResource): boolean {
  return object.metadata.ownerReferences?.some(({ uid }) => uid === fn.metadata.uid) ?? false;
}

export function releaseOf(object: KubeObject): number | undefined {
  const number = object.metadata.labels?.[labels.release];
  return number === undefined ? undefined : Number(number);
}

export function nameTaken({ kind }: Kind, name: string): Error {
  return terminal(
    'NameTaken',
    `the ${kind} "${name}" belongs to someone else and was left alone; rename the Function, or remove that ${kind} and send retry`,
  );
}

/** For `.catch()`: an object that the API server will not take is the user's to fix, unless a quota is full. */
export function refusal(error: unknown): never {
  const refused =
    error instanceof KubeError &&
    ([400, 403, 422].includes(error.code) || error.message.includes('typed patch object'));
  if (!refused) throw error;
  const message = `Kubernetes refused it: ${error.message}`;
  throw lacksRoom(error) ? transient('QuotaFull', message) : terminal('Refused', message);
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

/** Notes what others have edited, and drops a stored log, before the store keeps an object. */
export function slimOwned(object: Owned): Owned {
  return { ...object, edited: editedFields(object), data: 'revision' in object ? undefined : object.data };
}
