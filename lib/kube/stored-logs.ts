import type { FunctionResource } from '../../crds/function.ts';
import { tolerate, type Kube } from './client.ts';
import { kinds } from './kinds.ts';
import { labels, workloadName } from './names.ts';
import { ownedBy } from './ownership.ts';

/** A build's masked log, that of a release's failed pod, or an SBOM, gzipped and in base64. */
export type StoredRole = 'log' | 'pod-log' | 'sbom';

/** Keeps a text in a ControllerRevision for as long as its Release is kept. */
export async function storeLog(
  kube: Kube,
  fn: FunctionResource,
  release: number,
  role: StoredRole,
  log: string,
): Promise<void> {
  const name = `${workloadName(fn.metadata, release)}-${role}`;
  const metadata = ownedBy(fn, name, { [labels.release]: String(release), [labels.role]: role });
  // A quota may have no room for it, which is no reason to fail a release.
  await kube.create(kinds.controllerRevision, { metadata, revision: release, data: { log } }).catch(tolerate(403, 409));
}
