import type { V1PodSpec } from '@kubernetes/client-node';
import { kinds } from './kinds.ts';
import type { Pod } from './objects.ts';
import { Store } from './store.ts';

export function slimPod({ metadata, spec, status }: Pod): Pod {
  const port = (spec as Partial<V1PodSpec>).containers?.[0]?.ports?.[0]?.containerPort;
  return { metadata, spec: { nodeName: spec.nodeName, port }, status };
}

/** The routers' own pods. */
export function routerStore(namespace: string, labelSelector: string): Store<Pod> {
  return new Store<Pod>(kinds.pod, { namespace, labelSelector, functionOf: () => undefined, slim: slimPod });
}
