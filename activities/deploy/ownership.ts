import type { FunctionResource } from '../../crds/function.ts';
import { kinds, type Kind, type KubeObject } from '../../crds/kinds.ts';
import { labels } from '../../crds/names.ts';
import { KubeError, type Manifest } from '../clients/kube.ts';
import { lasting } from '../support/faults.ts';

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
  return lasting(
    'NameTaken',
    `the ${kind} "${name}" belongs to someone else and was left alone; rename the Function, or remove that ${kind} and send retry`,
  );
}

/** For `.catch()`: an object that the API server will not take is the user's to mend. */
export function refusal(error: unknown): never {
  const refused =
    error instanceof KubeError &&
    ([400, 403, 422].includes(error.code) || error.message.includes('typed patch object'));
  throw refused ? lasting('Refused', `Kubernetes refused it: ${error.message}`) : error;
}
