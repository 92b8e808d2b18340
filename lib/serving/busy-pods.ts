import type { V1DeploymentSpec } from '@kubernetes/client-node';
import type { FunctionResource } from '../../crds/function.ts';
import type { Cluster } from '../kube/cluster.ts';
import { kinds } from '../kube/kinds.ts';
import type { Owned } from '../kube/objects.ts';
import { isReady } from '../kube/pods.ts';
import { podsOf } from './health.ts';
import { hasOpenConnections } from './listeners.ts';
import { graceSeconds } from './pod.ts';

/**
 * Gives the pods that still have a client all of drainTimeout, before their Deployment goes. Not every pod can have that
 * long: many images ignore SIGTERM, and the kubelet never shortens a grace period.
 */
export async function drainBusyPods(cluster: Cluster, fn: FunctionResource, deployment: Owned): Promise<void> {
  const { spec } = (deployment.spec as unknown as V1DeploymentSpec).template;
  const gracePeriodSeconds = graceSeconds(fn.spec.deploy);
  if (Number(spec?.terminationGracePeriodSeconds) >= gracePeriodSeconds) return;
  const pods = podsOf(cluster, fn, deployment.metadata).filter(isReady);
  const isBusy = await Promise.all(pods.map((pod) => hasOpenConnections(cluster.kube, pod).catch(() => true)));
  const busy = pods.filter((_, index) => isBusy[index]);
  await Promise.all(busy.map(({ metadata }) => cluster.kube.delete(kinds.pod, metadata, { gracePeriodSeconds })));
}
