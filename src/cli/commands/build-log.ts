import { setTimeout as sleep } from 'node:timers/promises';
import type { FunctionResource } from '../../../crds/function.ts';
import { BUILD_CONTAINER, LOG_MARKS } from '../../../lib/build/builder/commands.ts';
import { tolerate } from '../../../lib/kube/client.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { getFunction, type Cluster } from '../cluster.ts';
import { logLines, selectRole, started, storedLog, type Pod } from '../pod-log.ts';
import { isSettled } from '../progress.ts';

const POLL_INTERVAL = 300;

/** Prints the running build's log, else the one that the operator kept when the build ended. */
export async function buildLog(
  cluster: Cluster,
  start: FunctionResource,
  { follow = false, release }: { follow?: boolean; release?: number },
): Promise<void> {
  const { name } = start.metadata;
  for (let fn = start; ; fn = await getFunction(cluster, name)) {
    const { attempt } = fn.status;
    const isRunning = attempt && !attempt.finishedAt && (release ?? attempt.number) === attempt.number;
    if (isRunning && (await printRunning(cluster, name, follow).catch(tolerate(400, 404)))) return;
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

/** A builder's log holds all of its builds. Returns false when none is under way. */
async function printRunning({ kube, namespace }: Cluster, name: string, follow: boolean): Promise<boolean> {
  const pods = await kube.list<Pod>(kinds.pod, namespace, selectRole(name, 'build'));
  const pod = pods.find((one) => !one.metadata.deletionTimestamp && started(one, BUILD_CONTAINER));
  if (!pod) return false;
  const soFar = await Array.fromAsync(await logLines(kube, pod, BUILD_CONTAINER, {}));
  const isEnd = (line: string): boolean => line.endsWith(LOG_MARKS.end);
  const first = soFar.lastIndexOf(LOG_MARKS.start) + 1;
  if (first === 0 || soFar.slice(first).some(isEnd)) return false;
  let seen = 0;
  for await (const line of follow ? await logLines(kube, pod, BUILD_CONTAINER, { follow }) : soFar) {
    if (++seen <= first) continue;
    if (isEnd(line)) break;
    console.log(line);
  }
  return true;
}
