import type { FunctionResource } from '../../crds/function.ts';
import { labels, podSelector } from '../../crds/names.ts';
import { APP_USER } from '../build/archive.ts';
import { ARCHITECTURE, mergeEnv } from '../environment.ts';
import type { Workload } from './dependent.ts';
import type { ReleaseRecord } from './record.ts';

export const CONTAINER = 'function';
export const PORT_NAME = 'http';

/** How long an old pod goes on serving after the Service has left it. */
const DRAIN_SECONDS = 5;

/** What the `restricted` Pod Security Standard asks of a container. */
export const restrictedContainer = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

export function portOf({ settings }: ReleaseRecord): number {
  return settings.port ?? 8080;
}

function withPort(probe: Record<string, unknown> | undefined, port: number, timing: object): object | undefined {
  const [action] = ['httpGet', 'tcpSocket', 'grpc'].filter((name) => probe?.[name]);
  return probe && { ...timing, ...probe, ...(action && { [action]: { port, ...(probe[action] as object) } }) };
}

/** A release's pod. Knative sets the port's variable, drains pods itself, and refuses the fields for both. */
export function podTemplate(
  fn: FunctionResource,
  { number, record }: Workload,
): { metadata: { labels: object; annotations?: object }; spec: object } {
  const { artifact, settings } = record;
  const { probes = {}, securityContext = {} } = settings;
  const { fsGroup, ...chosen } = securityContext;
  const knative = record.target === 'knative';
  const port = portOf(record);
  const scratch = chosen.readOnlyRootFilesystem && !settings.volumes?.some(({ mountPath }) => mountPath === '/tmp');
  const mounts: NonNullable<typeof settings.volumes> = [
    ...(settings.volumes ?? []),
    ...(scratch ? [{ mountPath: '/tmp', emptyDir: {} }] : []),
  ];
  const volumes = mounts.map(({ name, mountPath, subPath, readOnly, ...source }, index) => ({
    volume: { name: name ?? `volume-${index}`, ...source },
    mount: { name: name ?? `volume-${index}`, mountPath, subPath, readOnly },
  }));
  const architecture = artifact.architecture && !knative ? { [ARCHITECTURE]: artifact.architecture } : undefined;

  const container = {
    name: CONTAINER,
    image: artifact.image,
    command: settings.command,
    args: settings.args,
    env: mergeEnv(knative ? [] : [{ name: 'PORT', value: String(port) }], settings.env),
    envFrom: settings.envFrom,
    ports: [{ name: knative ? undefined : PORT_NAME, containerPort: port }],
    resources: settings.resources,
    readinessProbe: withPort(probes.readiness ?? { tcpSocket: {} }, port, {
      periodSeconds: 1,
      timeoutSeconds: 3,
      failureThreshold: 5,
    }),
    livenessProbe: withPort(probes.liveness, port, { initialDelaySeconds: 30, timeoutSeconds: 5, failureThreshold: 6 }),
    startupProbe: withPort(probes.startup, port, {}),
    lifecycle: knative ? undefined : { preStop: { sleep: { seconds: DRAIN_SECONDS } } },
    securityContext: {
      ...restrictedContainer,
      runAsUser: artifact.nonRoot ? undefined : APP_USER,
      ...chosen,
      runAsNonRoot: chosen.runAsUser !== 0,
    },
    volumeMounts: volumes.map(({ mount }) => mount),
  };
  return {
    metadata: {
      labels: {
        ...settings.labels,
        ...podSelector(fn.metadata, number),
        [labels.release]: String(number),
        [labels.role]: 'function',
      },
      annotations: settings.annotations,
    },
    spec: {
      containers: [container],
      volumes: [...new Map(volumes.map(({ volume }) => [volume.name, volume])).values()],
      serviceAccountName: settings.serviceAccountName,
      automountServiceAccountToken: settings.serviceAccountName ? undefined : false,
      enableServiceLinks: false,
      securityContext: fsGroup === undefined ? undefined : { fsGroup },
      imagePullSecrets: settings.imagePullSecrets,
      nodeSelector: (architecture ?? settings.nodeSelector) && { ...architecture, ...settings.nodeSelector },
      tolerations: settings.tolerations,
    },
  };
}
