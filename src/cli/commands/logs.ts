import { setTimeout as sleep } from 'node:timers/promises';
import type { FunctionResource } from '../../../crds/function.ts';
import { KubeError } from '../../../lib/kube/client.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { labels, selectorText } from '../../../lib/kube/names.ts';
import { watch } from '../../../lib/kube/watch.ts';
import { connect, getFunction, type Cluster } from '../cluster.ts';
import { explain } from '../errors.ts';
import type { ClusterOptions } from '../options.ts';
import { logLines, printLog, started, storedLog, type Pod } from '../pod-log.ts';
import { buildLog } from './build-log.ts';

interface LogsOptions extends ClusterOptions {
  follow?: boolean;
  previous?: boolean;
  build?: boolean;
  release?: number;
  tail?: number;
  since?: number;
}

export async function logs(name: string, options: LogsOptions): Promise<void> {
  const cluster = connect(options);
  const fn = await getFunction(cluster, name);
  if (options.build) return buildLog(cluster, fn, options);
  if (options.previous) return printCrash(cluster, fn, options);
  return options.follow ? followPods(cluster, name, options) : printPods(cluster, fn, options);
}

function everyRelease(name: string): string {
  return selectorText({ [labels.function]: name, [labels.role]: 'function' });
}

/** The first container is the function; a mesh or Knative may add others. */
function mainContainer(pod: Pod): string {
  return pod.spec.containers[0]?.name ?? '';
}

async function startedPods({ kube, namespace }: Cluster, labelSelector: string): Promise<Pod[]> {
  return (await kube.list<Pod>(kinds.pod, namespace, { labelSelector })).filter((pod) =>
    started(pod, mainContainer(pod)),
  );
}

function prefixFor(pod: Pod, pods: Pod[]): string {
  return pods.length > 1 ? `[${pod.metadata.name}] ` : '';
}

/** Prints the log that was kept of the newest release that failed in a pod. Returns false if there is none. */
async function printFailed(
  cluster: Cluster,
  fn: FunctionResource,
  { tail }: LogsOptions,
  release?: number,
): Promise<boolean> {
  const stored = await storedLog(cluster, fn, 'pod-log', release);
  if (!stored) return false;
  console.error(`The pod of release ${stored.revision}, which failed:`);
  const lines = stored.data.log.trimEnd().split('\n');
  console.log(lines.slice(Math.max(0, lines.length - (tail ?? Infinity))).join('\n'));
  return true;
}

async function printPods(cluster: Cluster, fn: FunctionResource, options: LogsOptions): Promise<void> {
  const { metadata, status } = fn;
  if (!status.selector && (await printFailed(cluster, fn, options, status.attempt?.number))) return;
  const pods = await startedPods(cluster, status.selector || everyRelease(metadata.name));
  if (pods.length === 0)
    throw new Error(`${metadata.name} has no pod that has started; see funcflow status ${metadata.name}`);
  for (const pod of pods)
    await printLog(cluster.kube, pod, mainContainer(pod), { ...options, prefix: prefixFor(pod, pods) });
  if (status.attempt?.outcome === 'Failed' && !['clone', 'build', 'push'].includes(status.attempt.stage ?? ''))
    console.error(`That is the serving release. For the one that failed: funcflow logs --previous ${metadata.name}`);
}

/** The newest release's failure comes first, then any container that has crashed, then an earlier failure. */
async function printCrash(cluster: Cluster, fn: FunctionResource, options: LogsOptions): Promise<void> {
  const { name } = fn.metadata;
  if (await printFailed(cluster, fn, options, fn.status.attempt?.number)) return;
  const pods = (await startedPods(cluster, everyRelease(name))).filter((pod) => {
    const container = started(pod, mainContainer(pod));
    return !pod.metadata.deletionTimestamp && (container?.state?.terminated ?? container?.lastState?.terminated);
  });
  for (const pod of pods) {
    const previous = !started(pod, mainContainer(pod))?.state?.terminated;
    await printLog(cluster.kube, pod, mainContainer(pod), { ...options, previous, prefix: prefixFor(pod, pods) });
  }
  if (pods.length === 0 && !(await printFailed(cluster, fn, options)))
    throw new Error(`${name} has no crash on record`);
}

/** Goes on across restarts, releases and outages of the API server, until the user stops it. */
export async function followPods(
  { kube, namespace }: Cluster,
  name: string,
  { tail, since }: LogsOptions,
): Promise<never> {
  /** By run of a container: `true` while its log is being read or has ended, else when its stream broke. */
  const runs = new Map<string, number | true>();
  let rewatch = new AbortController();
  let said: string | undefined;

  async function read(pod: Pod, container: string, run: string): Promise<void> {
    const brokeAt = runs.get(run);
    runs.set(run, true);
    const start = typeof brokeAt === 'number' ? { since: Date.now() - brokeAt } : { tail, since };
    let lastAt = typeof brokeAt === 'number' ? brokeAt : undefined;
    try {
      const lines = await logLines(kube, pod, container, { follow: true, ...start });
      for await (const line of lines) console.log(`[${pod.metadata.name}] ${line}`);
      lastAt = Date.now();
    } catch (error) {
      if (error instanceof KubeError && [400, 403, 404].includes(error.code))
        return void (error.code === 403 && console.error(`warning: ${pod.metadata.name}: ${explain(error)}`));
    }
    // A stream also ends when its connection does, so a container that still runs is taken up again.
    if (!started(pod, container)?.state?.running) return;
    runs.set(run, lastAt ?? Date.now());
    rewatch.abort();
  }

  for (; ; await sleep(1000)) {
    rewatch = new AbortController();
    try {
      // Version 0 starts from the API server's cache. Waiting for that to be current can time out on a quiet cluster.
      const call = { query: { labelSelector: everyRelease(name), resourceVersion: '0' }, signal: rewatch.signal };
      for await (const { type, object: pod } of watch<Pod>(kube, kinds.pod, namespace, call)) {
        said = undefined;
        const container = started(pod, mainContainer(pod));
        const run = `${pod.metadata.uid}/${container?.restartCount}`;
        const isDue = runs.has(run) ? runs.get(run) !== true && container?.state?.running : container;
        if (type !== 'DELETED' && container && isDue) void read(pod, container.name, run);
      }
    } catch (error) {
      if (error instanceof KubeError && error.code === 401) throw error;
      if (!rewatch.signal.aborted && explain(error) !== said)
        console.error(`warning: ${(said = explain(error))}; trying again`);
    }
  }
}
