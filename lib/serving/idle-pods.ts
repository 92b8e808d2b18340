import type { V1DeploymentSpec } from '@kubernetes/client-node';
import type { FunctionResource } from '../../crds/function.ts';
import type { Cluster } from '../kube/cluster.ts';
import { kinds } from '../kube/kinds.ts';
import type { Owned } from '../kube/objects.ts';
import { podsOf } from './health.ts';
import { hasOpenConnections } from './listeners.ts';
import { DRAIN_KEY } from './pod.ts';

/** Kubernetes' own default. */
const USUAL_GRACE_SECONDS = 30;

/**
 * A server that ignores SIGTERM would stay for all of drainTimeout. The kubelet keeps to the grace period of a pod's
 * first deletion, so the pods that have no client get a short one before their Deployment goes.
 */
export async function removeIdlePods(cluster: Cluster, fn: FunctionResource, deployment: Owned): Promise<void> {
  const { spec } = (deployment.spec as unknown as V1DeploymentSpec).template;
  const exitsByItself = spec?.containers[0]?.env?.some(({ name }) => name === DRAIN_KEY.name);
  if (exitsByItself || Number(spec?.terminationGracePeriodSeconds) <= USUAL_GRACE_SECONDS) return;
  const pods = podsOf(cluster, fn, deployment.metadata).filter(({ status }) => status.podIP);
  const busy = await Promise.all(pods.map((pod) => hasOpenConnections(cluster.kube, pod).catch(() => true)));
  const idle = pods.filter((_, index) => !busy[index]);
  await Promise.all(
    idle.map(({ metadata }) => cluster.kube.delete(kinds.pod, metadata, { gracePeriodSeconds: USUAL_GRACE_SECONDS })),
  );
}
