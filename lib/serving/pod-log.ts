import type { FunctionResource } from '../../crds/function.ts';
import type { Release } from '../../crds/release.ts';
import { specInputs } from '../kube/inputs.ts';
import { logTail } from '../kube/logs.ts';
import type { Pod } from '../kube/objects.ts';
import { lastExit } from '../kube/pods.ts';
import type { KubeServices } from '../kube/services.ts';
import { storeLog } from '../kube/stored-logs.ts';
import { logExcerpt } from '../support/text.ts';
import { functionContainer } from './health.ts';
import { FUNCTION_CONTAINER } from './pod.ts';

const LINES = 5000;

/** The log of the container's run that crashed last, or of its only run, with the Secrets that it can see masked. */
export async function podLog(
  { cluster, inputs }: KubeServices,
  fn: FunctionResource,
  { status }: Release,
  pod: Pod,
): Promise<string> {
  const container = functionContainer(pod);
  const read = (previous: boolean): Promise<string> =>
    logTail(cluster.kube, pod.metadata, FUNCTION_CONTAINER, LINES, previous);
  // A first exit is followed by a restart at once, so by now the run that ended may be the previous one.
  const mayHaveRestarted = container && lastExit(container) && !(container.state?.terminated && container.restartCount);
  const log = (mayHaveRestarted && (await read(true))) || (await read(false));
  const mask = await inputs.mask(fn.metadata.namespace, [...Object.keys(status.config ?? {}), ...specInputs(fn.spec)]);
  return mask(log);
}

/** Adds the gist of a pod's log to the message of a failure, and keeps the whole for `funcflow logs`. */
export async function withPodLog(
  services: KubeServices,
  fn: FunctionResource,
  release: Release,
  pod: Pod | undefined,
  message: string,
): Promise<string> {
  const log = pod ? await podLog(services, fn, release, pod) : '';
  if (log) await storeLog(services.cluster.kube, fn, release.spec.number, 'pod-log', log);
  return `${message}\n${logExcerpt(log)}`.trim();
}
