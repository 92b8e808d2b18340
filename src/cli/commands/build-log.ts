import { setTimeout as sleep } from 'node:timers/promises';
import type { FunctionResource } from '../../../crds/function.ts';
import { tolerate } from '../../../lib/kube/client.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { buildJobName } from '../../../lib/kube/names.ts';
import { getFunction, type Cluster } from '../cluster.ts';
import { printLog, selectRole, started, storedLog, type Pod } from '../pod-log.ts';
import { isSettled } from '../progress.ts';

const POLL_INTERVAL = 300;

/** Prints the running build's log, else the one that the operator kept when the Job ended. */
export async function buildLog(
  cluster: Cluster,
  start: FunctionResource,
  { follow = false, release }: { follow?: boolean; release?: number },
): Promise<void> {
  const { name } = start.metadata;
  for (let fn = start; ; fn = await getFunction(cluster, name)) {
    const pod = await buildPod(cluster, fn, release);
    if (pod && (await printContainers(cluster, pod, follow))) return;
    if (!follow || release !== undefined || isSettled(fn)) break;
    await sleep(POLL_INTERVAL);
  }
  const stored = await storedLog(cluster, start, 'log', release);
  if (!stored) {
    const subject = release === undefined ? name : `release ${release} of ${name}`;
    throw new Error(`${subject} has no build log; only a release that runs a build Job has one`);
  }
  console.error(`The build of release ${stored.revision}:`);
  console.log(stored.data.log.trimEnd());
}

async function buildPod({ kube, namespace }: Cluster, { metadata, status }: FunctionResource, release?: number) {
  if (!status.attempt || status.attempt.finishedAt) return undefined;
  const job = buildJobName(metadata, release ?? status.attempt.number);
  return (await kube.list<Pod>(kinds.pod, namespace, selectRole(metadata.name, 'build')))
    .filter((pod) => pod.metadata.ownerReferences?.some((owner) => owner.name === job))
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp))[0];
}

/** Prints the build's steps in their order. Returns false when there was nothing to read. */
async function printContainers({ kube }: Cluster, first: Pod, follow: boolean): Promise<boolean> {
  let pod: Pod | undefined = first;
  let printed = false;
  for (const { name } of [...(first.spec.initContainers ?? []), ...first.spec.containers]) {
    while (follow && pod && !started(pod, name) && ['Pending', 'Running'].includes(pod.status.phase)) {
      await sleep(POLL_INTERVAL);
      pod = await kube.get<Pod>(kinds.pod, first.metadata);
    }
    if (!pod || !started(pod, name)) break;
    // The operator deletes the pod as soon as the build ends.
    printed = (await printLog(kube, pod, name, { follow }).then(() => true, tolerate(400, 404))) ?? printed;
  }
  return printed;
}
