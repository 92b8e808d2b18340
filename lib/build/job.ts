import type { V1EnvVar, V1JobSpec, V1ResourceRequirements } from '@kubernetes/client-node';
import type { EnvVar } from '../../crds/fields.ts';
import type { Manifest } from '../kube/client.ts';
import { buildJobName, labels } from '../kube/names.ts';
import { ownedBy } from '../kube/ownership.ts';
import { ARCHITECTURE, fitQuotas, mergeEnv, pullSecretsOf } from '../kube/placement.ts';
import { APP_USER, restrictedContainer } from '../kube/pods.ts';
import { milliseconds } from '../support/duration.ts';
import { hashOf } from '../support/hash.ts';
import type { Settings } from '../support/settings.ts';
import type { Step } from '../support/step.ts';
import { jobCommand } from './job-commands.ts';
import type { BuildPlan } from './plan.ts';
import { buildsImage, NODE_HOME } from './runtimes/runtime.ts';
import type { LayerName } from './script.ts';
import type { BuildServices } from './services.ts';

export const BUILD_CONTAINER = 'build';
/** The layers that a Job was started for, which a worker that takes over must collect. */
export const LAYERS_ANNOTATION = 'funcflow.dev/layers';
/** A hash of the Job's inputs, which must still hold for a worker to take it over. */
export const INPUTS_ANNOTATION = 'funcflow.dev/inputs';

const BUILDAH_USER = 1000;
const BUILD_RESOURCES = { requests: { cpu: '100m', memory: '256Mi' }, limits: { cpu: '2', memory: '2Gi' } };
/** How long a finished build waits for an operator that is down. */
const COLLECTION_SECONDS = 6 * 3600;

/** The operator's proxy, without its password: that is a credential of the operator's. */
function proxyVariables({ http, https, none }: Settings['proxy']): EnvVar[] {
  const values = {
    HTTP_PROXY: http && new URL(http).origin,
    HTTPS_PROXY: https && new URL(https).origin,
    NO_PROXY: none,
  };
  return Object.entries(values).flatMap(([name, value]) =>
    value
      ? [
          { name, value },
          { name: name.toLowerCase(), value },
        ]
      : [],
  );
}

function isSecret({ valueFrom }: EnvVar): boolean {
  return Boolean(valueFrom?.secretKeyRef);
}

/** Buildah keeps its layer cache in the registry, unless that would take the operator's credential. */
function buildahFlags({ fn, release }: Step, { repository, keychain, env }: BuildPlan): string[] {
  const mayCache = Boolean(fn.spec.build.secretRef) || !keychain.loginFor(repository);
  const cache = `${repository}/cache`;
  return [
    ...env.filter((variable) => !isSecret(variable)).map(({ name }) => `--build-arg=${name}`),
    ...(mayCache ? [`--cache-from=${cache}`, `--cache-to=${cache}`] : []),
    ...(release.spec.rebuild ? ['--no-cache'] : []),
  ];
}

export function buildJob(
  services: BuildServices,
  step: Step,
  plan: BuildPlan,
  image: string,
  layers: LayerName[],
): Manifest {
  const { fn, release } = step;
  const { build, deploy } = fn.spec;
  const dockerfile = buildsImage(plan.project.recipe);
  const seconds = Math.ceil(milliseconds(build.timeout) / 1000);
  const podLabels = {
    [labels.function]: fn.metadata.name,
    [labels.release]: String(release.spec.number),
    [labels.role]: 'build',
  };
  const volumes = [
    { name: 'work', mountPath: '/work', emptyDir: {} },
    { name: 'home', mountPath: '/home/build', emptyDir: {} },
    // Buildah's own image declares a volume here, and overlay storage cannot lie on a container's overlay root.
    dockerfile && { name: 'containers', mountPath: '/home/build/.local/share/containers', emptyDir: {} },
    // A cache image brings its own /app, with the dependencies in it.
    image === plan.builder && { name: 'app', mountPath: '/app', emptyDir: {} },
    build.packagesSecretRef && {
      name: 'packages',
      mountPath: '/secrets/packages',
      secret: { secretName: build.packagesSecretRef.name },
    },
    dockerfile &&
      build.secretRef && {
        name: 'registry',
        mountPath: '/secrets/registry',
        secret: { secretName: build.secretRef.name },
      },
  ].filter((volume) => typeof volume === 'object');
  const secretNames = plan.env.filter(isSecret).map(({ name }) => name);
  const own: EnvVar[] = [
    { name: 'HOME', value: '/home/build' },
    ...(dockerfile ? [{ name: 'SECRET_VARIABLES', value: secretNames.join(' ') }] : []),
    ...(dockerfile ? [{ name: 'CONTAINERS_REGISTRIES_CONF', value: '/work/registries.conf' }] : []),
    ...(dockerfile && build.secretRef
      ? [{ name: 'REGISTRY_AUTH_FILE', value: '/secrets/registry/.dockerconfigjson' }]
      : []),
  ];
  // Buildah needs newuidmap's file capabilities and its own user namespace, but no privileged container.
  const securityContext = dockerfile
    ? {
        runAsNonRoot: true,
        runAsUser: BUILDAH_USER,
        seccompProfile: { type: 'Unconfined' },
        appArmorProfile: { type: 'Unconfined' },
      }
    : { ...restrictedContainer, runAsUser: APP_USER, runAsGroup: APP_USER };
  const common = {
    resources: fitQuotas(
      services.cluster,
      fn.metadata.namespace,
      build.resources,
      BUILD_RESOURCES,
    ) as V1ResourceRequirements,
    securityContext,
    volumeMounts: volumes.map(({ name, mountPath }) => ({ name, mountPath })),
  };

  return {
    metadata: {
      ...ownedBy(fn, buildJobName(fn.metadata, release.spec.number), podLabels),
      annotations: { [LAYERS_ANNOTATION]: layers.join(), [INPUTS_ANNOTATION]: hashOf(plan.tags) },
    },
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: seconds + COLLECTION_SECONDS,
      template: {
        metadata: { labels: { ...podLabels, 'sidecar.istio.io/inject': 'false' } },
        spec: {
          restartPolicy: 'Never',
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          terminationGracePeriodSeconds: 1,
          nodeSelector: { ...deploy.nodeSelector, [ARCHITECTURE]: plan.architecture },
          tolerations: deploy.tolerations,
          imagePullSecrets: pullSecretsOf(fn.spec),
          volumes: volumes.map((volume) => ({ ...volume, mountPath: undefined })),
          initContainers: plan.nodeImage
            ? [{ name: 'node', image: plan.nodeImage, command: ['cp', '-R', '/usr/local', NODE_HOME], ...common }]
            : undefined,
          containers: [
            {
              name: BUILD_CONTAINER,
              image,
              workingDir: '/work',
              // Kubernetes would read $(...) and $$ in a command as its own.
              command: jobCommand(seconds, dockerfile ? buildahFlags(step, plan) : []).map((word) =>
                word.replaceAll('$', '$$$$'),
              ),
              env: mergeEnv(proxyVariables(services.settings.proxy), plan.env, own) as V1EnvVar[],
              ...common,
            },
          ],
        },
      },
    } satisfies V1JobSpec,
  };
}
