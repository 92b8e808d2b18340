import type { FunctionResource } from '../../crds/function.ts';
import type { Pod } from '../clients/objects.ts';
import type { Workload } from '../deploy/dependent.ts';
import { portOf } from '../deploy/pod.ts';
import type { Destination } from './request.ts';

function authorityOf({ metadata: { name, namespace } }: FunctionResource): string {
  return `${name}.${namespace}.svc`;
}

/** Calls go straight to a pod. A new release has no Service yet, and a woken one need not wait for the proxy. */
export function toPod(fn: FunctionResource, { record }: Workload, pods: Pod[]): Destination | undefined {
  const host = pods[Math.floor(Math.random() * pods.length)]?.status.podIP;
  return host ? { host, port: portOf(record), authority: authorityOf(fn), format: record.artifact.format } : undefined;
}

/** Knative must see the request, to scale from zero and to count it. */
export function toKnative(fn: FunctionResource, { record }: Workload): Destination {
  return { host: authorityOf(fn), port: 80, authority: authorityOf(fn), shared: true, format: record.artifact.format };
}
