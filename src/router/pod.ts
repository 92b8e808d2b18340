import type { V1Container, V1Probe } from '@kubernetes/client-node';
import { labels } from '../../lib/kube/names.ts';
import type { Pod } from '../../lib/kube/objects.ts';

/** A pod, cut down to what routing needs. */
export interface RoutedPod extends Pod {
  spec: { containers?: V1Container[] } & Pod['spec'];
  port?: number;
  /** Missing if only the kubelet can tell whether it is ready. */
  probe?: Pick<V1Probe, 'httpGet' | 'tcpSocket'>;
}

export function routedPod({ metadata, spec, status }: RoutedPod): RoutedPod {
  const { namespace, name, uid, resourceVersion, creationTimestamp, deletionTimestamp, annotations } = metadata;
  const { ports, readinessProbe, startupProbe } = spec.containers?.[0] ?? {};
  const { httpGet, tcpSocket, initialDelaySeconds } = readinessProbe ?? {};
  const isSimple =
    spec.containers?.length === 1 && !startupProbe && !initialDelaySeconds && httpGet?.scheme !== 'HTTPS';
  const own = Object.entries(metadata.labels ?? {}).filter(
    ([key]) => key === labels.function || key === labels.workload,
  );
  return {
    metadata: {
      namespace,
      name,
      uid,
      resourceVersion,
      creationTimestamp,
      deletionTimestamp,
      annotations,
      labels: Object.fromEntries(own),
    },
    spec: {},
    status: {
      phase: status.phase,
      podIP: status.podIP,
      conditions: status.conditions?.filter(({ type }) => type === 'Ready'),
    },
    port: ports?.[0]?.containerPort,
    probe: isSimple && (httpGet ?? tcpSocket) ? { httpGet, tcpSocket } : undefined,
  };
}
