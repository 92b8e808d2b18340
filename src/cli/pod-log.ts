import { createInterface } from 'node:readline';
import { pathOf, type Kube } from '../../activities/clients/kube.ts';
import { kinds, type KubeObject } from '../../crds/kinds.ts';

interface ContainerStatus {
  name: string;
  state?: { running?: object; terminated?: object };
  lastState?: { terminated?: object };
  restartCount: number;
}

export interface Pod extends KubeObject {
  spec: { initContainers?: { name: string }[]; containers: { name: string }[] };
  status: { phase: string; initContainerStatuses?: ContainerStatus[]; containerStatuses?: ContainerStatus[] };
}

/** The status of a container that has run, and so has a log. */
export function started({ status }: Pod, container: string): ContainerStatus | undefined {
  return [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])].find(
    ({ name, state, lastState }) =>
      name === container && (state?.running ?? state?.terminated ?? lastState?.terminated),
  );
}

export async function printLog(
  kube: Kube,
  pod: Pod,
  container: string,
  { follow = false, tail, prefix = '' }: { follow?: boolean; tail?: number; prefix?: string },
): Promise<void> {
  const input = await kube.open(pathOf(kinds.pod, pod.metadata, 'log'), {
    query: { container, follow: String(follow), ...(tail !== undefined && { tailLines: String(tail) }) },
    signal: new AbortController().signal,
  });
  for await (const line of createInterface({ input, crlfDelay: Infinity })) console.log(prefix + line);
}
