import type { FunctionResource } from '../../../crds/function.ts';
import { tolerate } from '../../../lib/kube/client.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { labels, selectorText } from '../../../lib/kube/names.ts';
import { watch } from '../../../lib/kube/watch.ts';
import { connect, getFunction, type Cluster } from '../cluster.ts';
import { explain } from '../errors.ts';
import type { ClusterOptions } from '../options.ts';
import { printLog, started, storedLog, type Pod } from '../pod-log.ts';
import { buildLog } from './build-log.ts';

interface LogsOptions extends ClusterOptions {
  follow?: boolean;
  previous?: boolean;
  build?: boolean;
  release?: number;
  tail?: number;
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

/** Goes on across restarts and releases, until the user stops it. */
async function followPods({ kube, namespace }: Cluster, name: string, { tail }: LogsOptions): Promise<never> {
  const attached = new Set<string>();
  const call = { query: { labelSelector: everyRelease(name) }, signal: new AbortController().signal };
  for (;;) {
    for await (const { type, object: pod } of watch<Pod>(kube, kinds.pod, namespace, call)) {
      const container = started(pod, mainContainer(pod));
      const run = `${pod.metadata.uid}/${container?.restartCount}`;
      if (type === 'DELETED' || !container || attached.has(run)) continue;
      attached.add(run);
      printLog(kube, pod, container.name, { follow: true, tail, prefix: `[${pod.metadata.name}] ` })
        .catch(tolerate(404))
        .catch((error: unknown) => console.error(`warning: ${pod.metadata.name}: ${explain(error)}`));
    }
  }
}
