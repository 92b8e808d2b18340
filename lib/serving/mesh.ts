import type { Pod } from '../kube/objects.ts';
import { portOf } from './pod.ts';
import type { Workload } from './dependent.ts';

/** The annotation that each mesh puts on the pods that it has taken in, and how to open one port in it. */
const MESHES: [annotation: RegExp, name: string, fix: string][] = [
  [
    /^(sidecar\.istio\.io\/status|ambient\.istio\.io\/redirection)$/,
    'Istio',
    'set portLevelMtls to PERMISSIVE in a PeerAuthentication',
  ],
  [/^linkerd\.io\/proxy-version$/, 'Linkerd', 'set config.linkerd.io/skip-inbound-ports in deploy.annotations'],
];

/** For a call that got no answer. The operator calls a pod at its address, in plain HTTP. */
export function meshAdvice(pod: Pod | undefined, { template }: Workload): string {
  const annotations = Object.keys(pod?.metadata.annotations ?? {});
  const [, name, fix] = MESHES.find(([annotation]) => annotations.some((one) => annotation.test(one))) ?? [];
  return name
    ? `. Its pod is in ${name}, which refuses the operator's plain HTTP if mutual TLS is strict; for port ${portOf(template)}, ${fix}`
    : '';
}
