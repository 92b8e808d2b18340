import type { FunctionResource } from '../../crds/function.ts';
import type { InvocationResource } from '../../crds/invocation.ts';
import { tolerate } from './client.ts';
import type { Cluster } from './cluster.ts';
import { kinds } from './kinds.ts';

/**
 * Kubernetes can lose a namespace and keep its objects, as when someone forces its deletion. Their workflows end as if
 * they had been deleted. If the namespace is made again, they are taken up again.
 */
export async function followVanished({ kube, functions, invocations }: Cluster): Promise<void> {
  for (const namespace of kube.vanished) {
    const left = [
      await kube.list<FunctionResource>(kinds.function, namespace),
      await kube.list<InvocationResource>(kinds.invocation, namespace),
    ] as const;
    const isBack = await kube.get(kinds.namespace, { name: namespace }).catch(tolerate(403));
    if (isBack ?? left.flat().length === 0) {
      kube.vanished.delete(namespace);
      for (const fn of left[0]) functions.restore(fn);
      for (const invocation of left[1]) invocations.restore(invocation);
    } else for (const store of [functions, invocations]) store.forget(namespace);
  }
}
