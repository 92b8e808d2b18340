import { podSettings, type Deploy, type PodSettings } from '../../crds/deploy.ts';
import type { Artifact, Release } from '../../crds/release.ts';
import type { Cluster } from '../kube/cluster.ts';
import { fitQuotas, mergeEnv, pullSecretsOf } from '../kube/placement.ts';

const RESOURCES = { requests: { cpu: '10m', memory: '64Mi' }, limits: { cpu: '1', memory: '512Mi' } };

/** The fields of `spec.deploy` that shape a pod. */
export function ownPodSettings(deploy: Deploy): PodSettings {
  return Object.fromEntries(Object.entries(deploy).filter(([key]) => key in podSettings.shape));
}

/** The spec wins over what came with the image: by name within variables, volumes, probes and maps, else whole. */
function mergeSettings(under: PodSettings, over: PodSettings): PodSettings {
  const volumes = new Map(
    [...(under.volumes ?? []), ...(over.volumes ?? [])].map((volume) => [volume.mountPath, volume]),
  );
  // A request from one side could exceed a limit from the other, so each resource comes from one side.
  const overridden = Object.keys({ ...over.resources?.requests, ...over.resources?.limits });
  const amounts = (side: 'requests' | 'limits'): Record<string, string | number> => ({
    ...Object.fromEntries(Object.entries(under.resources?.[side] ?? {}).filter(([name]) => !overridden.includes(name))),
    ...over.resources?.[side],
  });
  return {
    ...under,
    ...over,
    env: mergeEnv(under.env, over.env),
    envFrom: [...(under.envFrom ?? []), ...(over.envFrom ?? [])],
    volumes: [...volumes.values()],
    probes: { ...under.probes, ...over.probes },
    labels: { ...under.labels, ...over.labels },
    annotations: { ...under.annotations, ...over.annotations },
    resources: { requests: amounts('requests'), limits: amounts('limits') },
  };
}

/** All the settings of a release's pods: the spec's, the image's, and what the namespace's quotas demand. */
export function podSettingsOf(cluster: Cluster, { metadata, spec }: Release, artifact: Artifact): PodSettings {
  const merged = mergeSettings(artifact.settings, ownPodSettings(spec.deploy));
  const resources = fitQuotas(cluster, metadata.namespace, merged.resources, RESOURCES);
  return { ...merged, resources, imagePullSecrets: pullSecretsOf(spec) };
}
