import { tolerate } from '../../../activities/clients/kube.ts';
import { watch } from '../../../activities/clients/watch.ts';
import type { FunctionResource } from '../../../crds/function.ts';
import { kinds } from '../../../crds/kinds.ts';
import { labels, selectorText } from '../../../crds/names.ts';
import { connect, getFunction, type Cluster } from '../cluster.ts';
import { explain } from '../errors.ts';
import type { ClusterOptions } from '../options.ts';
import { printLog, started, type Pod } from '../pod-log.ts';
import { buildLog } from './build-log.ts';

interface LogsOptions extends ClusterOptions {
  follow?: boolean;
  build?: boolean;
  release?: number;
  tail?: number;
}

export async function logs(name: string, options: LogsOptions): Promise<void> {
  const cluster = connect(options);
  const fn = await getFunction(cluster, name);
  if (options.build) return buildLog(cluster, fn, options);
  return options.follow ? followPods(cluster, name, options) : printPods(cluster, fn, options);
}

function everyRelease(name: string): string {
  return selectorText({ [labels.function]: name, [labels.role]: 'function' });
}

/** The first container is the function; a mesh or Knative may add others. */
function mainContainer(pod: Pod): string {
  return pod.spec.containers[0]?.name ?? '';
}

async function printPods({ kube, namespace }: Cluster, { metadata, status }: FunctionResource, { tail }: LogsOptions) {
  const labelSelector = status.selector || everyRelease(metadata.name);
  const all = await kube.list<Pod>(kinds.pod, namespace, { labelSelector });
  const pods = all.filter((pod) => started(pod, mainContainer(pod)));
  if (pods.length === 0)
    throw new Error(`${metadata.name} has no pod that has started; see funcflow status ${metadata.name}`);
  for (const pod of pods) {
    await printLog(kube, pod, mainContainer(pod), { tail, prefix: pods.length > 1 ? `[${pod.metadata.name}] ` : '' });
  }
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
