import type { FunctionResource } from '../../crds/function.ts';
import type { KubeObject } from '../../crds/metadata.ts';
import { Kube, KubeError, pathOf } from '../../lib/kube/client.ts';
import { kinds, type Kind } from '../../lib/kube/kinds.ts';
import { watch } from '../../lib/kube/watch.ts';
import type { ClusterOptions } from './options.ts';

/** Keeps the CLI's writes apart from the operator's in `managedFields`. */
export const CLI_MANAGER = 'funcflow-cli';

export interface Cluster {
  kube: Kube;
  namespace: string;
}

export function connect({ kubeconfig, context, namespace }: ClusterOptions): Cluster {
  const kube = new Kube({ kubeconfig, context });
  const current = kube.config.getContextObject(kube.config.getCurrentContext());
  if (context && !current)
    throw new Error(`the kubeconfig has no context "${context}"; see kubectl config get-contexts`);
  // Without a kubeconfig, the client library makes up a plain HTTP server on localhost.
  if (!kube.config.getCurrentCluster()?.server.startsWith('https:')) {
    throw new Error('the kubeconfig selects no HTTPS cluster; set KUBECONFIG, or pass --kubeconfig or --context');
  }
  return { kube, namespace: namespace ?? current?.namespace ?? 'default' };
}

export async function getFunction({ kube, namespace }: Cluster, name: string): Promise<FunctionResource> {
  if (!name) throw new Error("the Function's name is empty");
  try {
    return await kube.call<FunctionResource>(pathOf(kinds.function, { namespace, name }));
  } catch (cause) {
    // A 404 that does not name the Function means that the CRD is absent.
    if (!(cause instanceof KubeError && cause.code === 404 && cause.message.includes(`"${name}"`))) throw cause;
    throw new Error(`no Function "${name}" in namespace "${namespace}"; list them with funcflow status`, { cause });
  }
}

export function mergePatch({ kube }: Cluster, { metadata }: FunctionResource, body: object): Promise<FunctionResource> {
  return kube.call<FunctionResource>(pathOf(kinds.function, metadata), {
    method: 'PATCH',
    query: { fieldManager: CLI_MANAGER },
    headers: { 'content-type': 'application/merge-patch+json' },
    body,
  });
}

/** Yields the object, and then each newer state of it, until the caller stops or the time runs out. */
export async function* changes<T extends KubeObject>(
  kube: Kube,
  kind: Kind,
  object: T,
  timeout?: number,
): AsyncGenerator<T, never> {
  const { namespace, name, uid } = object.metadata;
  const signal = timeout ? AbortSignal.timeout(timeout) : new AbortController().signal;
  const deleted = new Error(`${kind.kind} "${name}" was deleted`);
  const query = { fieldSelector: `metadata.name=${name}` };
  yield object;
  try {
    do {
      for await (const event of watch<T>(kube, kind, namespace, { signal, query })) {
        if (event.type === 'DELETED' || event.object.metadata.uid !== uid) throw deleted;
        yield event.object;
      }
      signal.throwIfAborted();
    } while (await kube.get(kind, { namespace, name }));
    throw deleted;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  throw new Error(
    `timed out waiting for ${kind.kind} "${name}"; it goes on in the cluster, if the operator is running`,
  );
}
