import { createInterface } from 'node:readline';
import type { FunctionResource } from '../../crds/function.ts';
import type { KubeObject } from '../../crds/metadata.ts';
import { pathOf, type Kube } from '../../lib/kube/client.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { labels, selectorText, workloadName } from '../../lib/kube/names.ts';
import type { StoredRole } from '../../lib/kube/stored-logs.ts';
import type { Cluster } from './cluster.ts';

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

interface LogOptions {
  follow?: boolean;
  previous?: boolean;
  tail?: number;
  /** In milliseconds. */
  since?: number;
}

export async function logLines(
  kube: Kube,
  pod: Pod,
  container: string,
  { follow = false, previous = false, tail, since }: LogOptions,
): Promise<AsyncIterable<string>> {
  const input = await kube.open(pathOf(kinds.pod, pod.metadata, 'log'), {
    query: {
      container,
      follow: String(follow),
      previous: String(previous),
      ...(tail !== undefined && { tailLines: String(tail) }),
      ...(since !== undefined && { sinceSeconds: String(Math.max(1, Math.ceil(since / 1000))) }),
    },
    signal: new AbortController().signal,
  });
  async function* read(): AsyncGenerator<string> {
    try {
      yield* createInterface({ input, crlfDelay: Infinity });
    } finally {
      input.destroy();
    }
  }
  return read();
}

export async function printLog(
  kube: Kube,
  pod: Pod,
  container: string,
  options: LogOptions & { prefix?: string },
): Promise<void> {
  for await (const line of await logLines(kube, pod, container, options)) console.log((options.prefix ?? '') + line);
}

export function selectRole(name: string, role: string): Record<string, string> {
  return { labelSelector: selectorText({ [labels.function]: name, [labels.role]: role }) };
}

type StoredLog = KubeObject & { revision: number; data: { log: string } };

/** The log that the operator kept of a release's build or of its failed pod. Default: the newest. */
export async function storedLog(
  { kube, namespace }: Cluster,
  fn: FunctionResource,
  role: StoredRole,
  release?: number,
): Promise<StoredLog | undefined> {
  return (await kube.list<StoredLog>(kinds.controllerRevision, namespace, selectRole(fn.metadata.name, role)))
    .filter(({ metadata, revision }) => metadata.name.startsWith(workloadName(fn.metadata, release ?? revision)))
    .sort((a, b) => b.revision - a.revision)[0];
}
