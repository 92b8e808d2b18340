import { setTimeout as sleep } from 'node:timers/promises';
import { KubeError } from '../../kube/client.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { lastWarning } from '../../kube/logs.ts';
import type { Owned, Pod } from '../../kube/objects.ts';
import { isOver, isRefusedByPolicy, podProblem } from '../../kube/pods.ts';
import { milliseconds } from '../../support/duration.ts';
import { terminal, transient } from '../../support/errors.ts';
import type { Order } from '../plan.ts';
import { Builder } from './builder.ts';

/** The looks at a new pod that are 50 ms apart. */
const QUICK_ROUNDS = 40;

export function podOf({ pods }: Cluster, { fn }: Pick<Order, 'fn'>, job: Owned): Pod | undefined {
  return pods.of(fn.metadata).find(({ metadata }) => metadata.ownerReferences?.[0]?.uid === job.metadata.uid);
}

async function answers(builder: Builder): Promise<boolean> {
  try {
    await builder.session.run('');
    return true;
  } catch (error) {
    if (!(error instanceof KubeError) || error.code >= 500 || !/denied|forbidden/i.test(error.message)) return false;
    throw terminal(
      'ExecRefused',
      `builds need pods/exec, which the cluster refuses the operator; allow that, and send retry. ${error.message}`,
    );
  }
}

/** Waits until a Job's container answers. */
export async function attach(cluster: Cluster, order: Order, job: Owned): Promise<Builder> {
  const { fn, signal } = order;
  const created = Date.parse(job.metadata.creationTimestamp);
  const timeout = milliseconds(fn.spec.build.timeout);
  const deadline = Date.now() + timeout;
  for (let round = 1; ; round++) {
    const pod = podOf(cluster, order, job);
    if (pod && isOver(pod)) throw lostPod(pod);
    const problem = pod && podProblem(pod);
    // The kubelet answers exec up to a second before it reports that the container runs.
    const builder = pod?.spec.nodeName && !problem ? new Builder(cluster.kube, pod) : undefined;
    if (builder && (await answers(builder))) return builder;
    if (problem?.terminal) throw terminal(problem.reason, `the build cannot start: ${problem.message}`);
    // The pod stays, for an autoscaler to see. The step's next attempt takes it up, and meanwhile others have its slot.
    if (problem && round > QUICK_ROUNDS && Date.now() < created + timeout)
      throw transient(problem.reason, `the build waits: ${problem.message}`, 3000);
    if (!pod && round % 30 === 0) {
      const refusal = await lastWarning(cluster.kube, job.metadata);
      if (isRefusedByPolicy(refusal ?? ''))
        throw terminal('BuildRefused', `the namespace refuses the build's pod: ${refusal}`);
      if (refusal ?? Date.now() > created + 30_000)
        throw transient('BuildWaiting', `the build has no pod: ${refusal ?? 'it was removed'}`);
    }
    if (Date.now() > deadline || (problem && round > QUICK_ROUNDS))
      throw terminal(
        'BuildTimeout',
        `the build did not start within build.timeout: ${problem?.message ?? 'its pod never ran'}`,
      );
    await sleep(round < QUICK_ROUNDS ? 50 : 250, undefined, { signal });
  }
}

export function lostPod(pod: Pod | undefined): Error {
  const ending = pod?.status.containerStatuses?.[0]?.state?.terminated;
  if (ending?.reason === 'OOMKilled')
    return terminal('BuildFailed', 'the build ran out of memory; raise build.resources.limits.memory');
  if (/ephemeral.*exceed|exceed.*(ephemeral|the limit)/i.test(pod?.status.message ?? ''))
    return terminal(
      'BuildFailed',
      `the build passed its disk limit; raise build.resources.limits.ephemeral-storage. ${pod?.status.message}`,
    );
  if (ending?.reason === 'StartError')
    return terminal('BuildFailed', 'the base image cannot run a build; use one that has sh and GNU tar');
  return transient('BuildLost', `the build's pod is gone: ${pod?.status.message ?? 'it was evicted or deleted'}`);
}
