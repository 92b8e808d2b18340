import type { FunctionResource } from '../../crds/function.ts';
import { tolerate, type Kube } from './client.ts';
import { kinds } from './kinds.ts';
import { labels, workloadName } from './names.ts';
import { ownedBy } from './ownership.ts';

/** Keeps a masked log in a ControllerRevision, beyond its pod's life: a build's as `log`, and a failed release's as `pod-log`. */
export async function storeLog(
  kube: Kube,
  fn: FunctionResource,
  release: number,
  role: 'log' | 'pod-log',
  log: string,
): Promise<void> {
  const name = `${workloadName(fn.metadata, release)}-${role}`;
  const metadata = ownedBy(fn, name, { [labels.release]: String(release), [labels.role]: role });
  // A quota may have no room for it, which is no reason to fail a release.
  await kube.create(kinds.controllerRevision, { metadata, revision: release, data: { log } }).catch(tolerate(403, 409));
}
