import { once } from 'node:events';
import { connect } from 'node:net';
import type { FunctionResource } from '../../crds/function.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Pod } from '../kube/objects.ts';
import type { Workload } from './dependent.ts';
import { readyPodsOf } from './health.ts';
import { portOf } from './pod.ts';

/** A network policy that drops the operator's packets costs a release no more than this. */
const PATIENCE_MILLISECONDS = 200;

export async function tryPort(
  { status }: Pod,
  port: number,
  patience = PATIENCE_MILLISECONDS,
): Promise<'open' | 'refused' | 'unknown'> {
  if (!status.podIP) return 'unknown';
  const socket = connect({ host: status.podIP, port });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(patience) });
    return 'open';
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ECONNREFUSED' ? 'refused' : 'unknown';
  } finally {
    socket.on('error', () => undefined).destroy();
  }
}

/**
 * True when a pod that counts as ready has stopped listening, which the kubelet reports a second late or more.
 * A network policy can refuse connections too, so a refusal counts only if the serving pods accept one.
 */
export async function stoppedListening(
  cluster: Cluster,
  fn: FunctionResource,
  candidate: Workload,
  serving: Workload,
): Promise<boolean> {
  const tryAll = (workload: Workload): Promise<string[]> =>
    Promise.all(readyPodsOf(cluster, fn, workload).map((pod) => tryPort(pod, portOf(workload.template))));
  return (await tryAll(candidate)).includes('refused') && (await tryAll(serving)).includes('open');
}
