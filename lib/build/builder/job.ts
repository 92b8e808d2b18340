import type { V1EnvVar, V1JobSpec, V1ResourceRequirements } from '@kubernetes/client-node';
import type { EnvVar } from '../../../crds/fields.ts';
import type { FunctionResource } from '../../../crds/function.ts';
import type { Manifest } from '../../kube/client.ts';
import { builderRef, labels } from '../../kube/names.ts';
import { ownedBy } from '../../kube/ownership.ts';
import { ARCHITECTURE, fitQuotas, mergeEnv, pullName, pullSecretsOf } from '../../kube/placement.ts';
import { APP_USER, restrictedContainer } from '../../kube/pods.ts';
import type { KubeServices } from '../../kube/services.ts';
import { hashOf } from '../../support/hash.ts';
import type { Settings } from '../../support/settings.ts';
import type { BuildPlan } from '../plan.ts';
import { buildsImage, NODE_HOME } from '../runtimes/runtime.ts';
import { BUILD_CONTAINER, jobCommand } from './commands.ts';

/** A hash of all that makes a builder. It serves only builds with the same. */
export const KEY_ANNOTATION = 'funcflow.dev/builder';
/** A hash of the Secrets and ConfigMaps that it holds, and then their names. */
export const INPUTS_ANNOTATION = 'funcflow.dev/inputs';
export const SPEC_ANNOTATION = 'funcflow.dev/spec';

const BUILDAH_USER = 1000;
/** A busy node shares its CPU by requests. More would starve functions, and less would starve the build. */
const BUILD_RESOURCES = { requests: { cpu: '50m', memory: '256Mi' }, limits: { cpu: '2', memory: '2Gi' } };
/** How long a builder waits for an operator that is down. */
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

/** A hash of the fields that give a builder its Secrets. */
export function specKey({ spec: { build, source } }: FunctionResource): string {
  return hashOf([build.env, build.packagesSecretRef, build.secretRef, Boolean(source)]);
}

export function builderKey(services: KubeServices, fn: FunctionResource, plan: BuildPlan): string {
  return hashOf([plan.family, specKey(fn), jobSpec(services, fn, plan, plan.builder)]);
}

/** `image` is the plan's builder, or a cache on top of it. */
export function builderJob(services: KubeServices, fn: FunctionResource, plan: BuildPlan, image: string): Manifest {
  const annotations = {
    [KEY_ANNOTATION]: builderKey(services, fn, plan),
    [INPUTS_ANNOTATION]: [hashOf(plan.inputs), ...Object.keys(plan.inputs)].join(' '),
    [SPEC_ANNOTATION]: specKey(fn),
  };
  const metadata = ownedBy(fn, builderRef(fn.metadata).name, { [labels.role]: 'build' });
  return { metadata: { ...metadata, annotations }, spec: jobSpec(services, fn, plan, image) };
}

function jobSpec(services: KubeServices, fn: FunctionResource, plan: BuildPlan, image: string): V1JobSpec {
  const { build, deploy } = fn.spec;
  const dockerfile = buildsImage(plan.project.recipe);
  const patience = plan.seconds + services.settings.builders.idleMilliseconds / 1000 + COLLECTION_SECONDS;
  const podLabels = { [labels.function]: fn.metadata.name, [labels.role]: 'build' };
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
    ...(dockerfile ? [{ name: 'CONTAINERS_REGISTRIES_CONF', value: '/work/job/registries.conf' }] : []),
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
    : { ...restrictedContainer, runAsUser: plan.user, runAsGroup: APP_USER };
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
    backoffLimit: 0,
    ttlSecondsAfterFinished: 60,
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
          ? [
              {
                name: 'node',
                image: pullName(services.cluster, plan.nodeImage),
                command: ['cp', '-R', '/usr/local', NODE_HOME],
                ...common,
              },
            ]
          : undefined,
        containers: [
          {
            name: BUILD_CONTAINER,
            image: pullName(services.cluster, image),
            workingDir: '/work',
            // Kubernetes would read $(...) and $$ in a command as its own.
            command: jobCommand(Math.ceil(patience)).map((word) => word.replaceAll('$', '$$$$')),
            env: mergeEnv(proxyVariables(services.settings.proxy), plan.env, own) as V1EnvVar[],
            ...common,
          },
        ],
      },
    },
  };
}
