import type {
  V1Container,
  V1EnvVar,
  V1PodTemplateSpec,
  V1Probe,
  V1ResourceRequirements,
  V1Volume,
} from '@kubernetes/client-node';
import type { PodSettings } from '../../crds/deploy.ts';
import type { EnvVar } from '../../crds/fields.ts';
import type { Artifact, Release } from '../../crds/release.ts';
import type { Cluster } from '../kube/cluster.ts';
import { labels, podSelector } from '../kube/names.ts';
import { ARCHITECTURE, mergeEnv, pullName } from '../kube/placement.ts';
import { APP_USER, restrictedContainer } from '../kube/pods.ts';
import { milliseconds } from '../support/duration.ts';
import { chosenScale, isOnKnative, knativeScaleAnnotations } from './scale.ts';

const DEFAULT_PORT = 8080;
export const FUNCTION_CONTAINER = 'function';
export const PORT_NAME = 'http';

/** How long an old pod goes on serving after the Service has left it. */
const DRAIN_SECONDS = 5;

/** What the operator shows an entry point, so that no client can make it drop its connections. */
const DRAIN_KEY = { name: 'FUNCFLOW_DRAIN_KEY', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } };

export function drainMilliseconds({ drainTimeout = '5m' }: Pick<PodSettings, 'drainTimeout'>): number {
  return milliseconds(drainTimeout);
}

export function graceSeconds(settings: Pick<PodSettings, 'drainTimeout'>): number {
  return DRAIN_SECONDS + Math.ceil(drainMilliseconds(settings) / 1000);
}

export function portOf({ spec }: V1PodTemplateSpec): number {
  return spec?.containers[0]?.ports?.[0]?.containerPort ?? DEFAULT_PORT;
}

function withPort(probe: Record<string, unknown> | undefined, port: number, timing: V1Probe): V1Probe | undefined {
  const [action] = ['httpGet', 'tcpSocket', 'grpc'].filter((name) => probe?.[name]);
  return probe && { ...timing, ...probe, ...(action && { [action]: { port, ...(probe[action] as object) } }) };
}

function identityVariables({ spec, status }: Release): EnvVar[] {
  return [
    { name: 'FUNCFLOW_FUNCTION', value: spec.function },
    { name: 'FUNCFLOW_RELEASE', value: String(spec.number) },
    ...(status.commit ? [{ name: 'FUNCFLOW_COMMIT', value: status.commit }] : []),
  ];
}

/** A release's pod. Knative sets the port's variable, drains pods itself, and refuses the fields for both. */
export function podTemplate(
  cluster: Cluster,
  release: Release,
  workload: string,
  artifact: Artifact,
  settings: PodSettings,
): V1PodTemplateSpec {
  const { number, deploy } = release.spec;
  const fn = { namespace: release.metadata.namespace, name: release.spec.function };
  const { probes = {}, securityContext = {} } = settings;
  const { fsGroup, ...chosen } = securityContext;
  const knative = isOnKnative(release);
  const port = settings.port ?? DEFAULT_PORT;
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

  const container: V1Container = {
    name: FUNCTION_CONTAINER,
    image: pullName(cluster, artifact.image),
    command: settings.command && [...(artifact.launcher ?? []), ...settings.command],
    args: settings.args,
    env: mergeEnv(
      identityVariables(release),
      knative ? [] : [{ name: 'PORT', value: String(port) }],
      artifact.drains && !knative ? [DRAIN_KEY] : [],
      settings.env,
    ) as V1EnvVar[],
    envFrom: settings.envFrom,
    ports: [{ name: knative ? undefined : PORT_NAME, containerPort: port }],
    resources: settings.resources as V1ResourceRequirements,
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
      runAsUser: artifact.nonRoot ? undefined : (artifact.user ?? APP_USER),
      ...chosen,
      runAsNonRoot: chosen.runAsUser !== 0,
    },
    volumeMounts: volumes.map(({ mount }) => mount),
  };
  return {
    metadata: {
      labels: {
        ...settings.labels,
        ...podSelector(fn, workload),
        [labels.release]: String(number),
        [labels.role]: 'function',
      },
      annotations: { ...settings.annotations, ...(knative && knativeScaleAnnotations(chosenScale(deploy, artifact))) },
    },
    spec: {
      containers: [container],
      volumes: [...new Map(volumes.map(({ volume }) => [volume.name, volume])).values()] as V1Volume[],
      serviceAccountName: settings.serviceAccountName,
      automountServiceAccountToken: settings.serviceAccountName ? undefined : false,
      enableServiceLinks: false,
      terminationGracePeriodSeconds:
        !knative && (artifact.drains === true || settings.drainTimeout) ? graceSeconds(settings) : undefined,
      securityContext: fsGroup === undefined ? undefined : { fsGroup },
      imagePullSecrets: settings.imagePullSecrets,
      nodeSelector: (architecture ?? settings.nodeSelector) && { ...architecture, ...settings.nodeSelector },
      tolerations: settings.tolerations,
    },
  };
}
