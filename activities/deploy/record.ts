import { podSettings, type Deploy, type PodSettings } from '../../crds/deploy.ts';
import type { FunctionResource } from '../../crds/function.ts';
import { kinds } from '../../crds/kinds.ts';
import { labels, releaseName } from '../../crds/names.ts';
import type { Request } from '../../crds/request.ts';
import type { Cluster } from '../clients/cluster.ts';
import { podInputs } from '../clients/inputs.ts';
import { tolerate } from '../clients/kube.ts';
import type { Owned } from '../clients/objects.ts';
import { fitQuotas, mergeEnv, pullSecretsOf } from '../environment.ts';
import type { Services } from '../services.ts';
import type { Step } from '../step.ts';
import type { Artifact } from './artifact.ts';
import { records } from './dependents/records.ts';
import { isOwnedBy, nameTaken, ownedBy, refusal } from './ownership.ts';

/**
 * All that it takes to run a release again, kept in a ControllerRevision. It is not in the status or in Temporal,
 * because literal variables can hold passwords. Every later version must be able to read it.
 */
export interface ReleaseRecord {
  artifact: Artifact;
  settings: PodSettings;
  target: Deploy['target'];
  /** Knative keeps scale in the revision, so there it is part of the release. */
  scale: Pick<Deploy, 'replicas' | 'autoscale'>;
  invoke?: Request;
  /** Fingerprints of the Secrets and ConfigMaps that the pods use. */
  config: Record<string, string>;
}

const RESOURCES = { requests: { cpu: '10m', memory: '64Mi' }, limits: { cpu: '1', memory: '512Mi' } };

/** The spec wins over what came with the image: by name within variables, volumes, probes and maps, else whole. */
function mergeSettings(under: PodSettings, over: PodSettings): PodSettings {
  const volumes = new Map(
    [...(under.volumes ?? []), ...(over.volumes ?? [])].map((volume) => [volume.mountPath, volume]),
  );
  const merged = (pick: (settings: PodSettings) => object | undefined): never =>
    ({ ...pick(under), ...pick(over) }) as never;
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
    probes: merged(({ probes }) => probes),
    labels: merged((settings) => settings.labels),
    annotations: merged(({ annotations }) => annotations),
    resources: { requests: amounts('requests'), limits: amounts('limits') },
  };
}

/** The scale that the spec asks for, else the one that came with the image. */
export function chosenScale({ spec }: FunctionResource, record: ReleaseRecord): ReleaseRecord['scale'] {
  const own = record.target === 'knative' ? record.scale : spec.deploy;
  return own.replicas !== undefined || own.autoscale ? own : record.artifact;
}

export function cachedRecord(cluster: Cluster, fn: FunctionResource, release: number): ReleaseRecord | undefined {
  const object = cluster
    .storeOf(records)
    .get({ namespace: fn.metadata.namespace, name: releaseName(fn.metadata, release) });
  return object && isOwnedBy(object, fn) ? (object.data as ReleaseRecord) : undefined;
}

/** Asks the API server too, since another worker may have written the record a moment ago. */
export async function readRecord(
  cluster: Cluster,
  fn: FunctionResource,
  release: number,
): Promise<ReleaseRecord | undefined> {
  const cached = cachedRecord(cluster, fn, release);
  if (cached) return cached;
  const ref = { namespace: fn.metadata.namespace, name: releaseName(fn.metadata, release) };
  const live = await cluster.kube.get<Owned>(kinds.controllerRevision, ref);
  if (live) cluster.storeOf(records).remember(live);
  return cachedRecord(cluster, fn, release);
}

/** Records a release of the artifact with the spec's settings, or, for a rollback, with earlier ones. */
export async function saveRecord(
  services: Services,
  { fn, release }: Step,
  artifact: Artifact,
  earlier?: ReleaseRecord,
): Promise<ReleaseRecord> {
  const { cluster, inputs } = services;
  const { deploy, invoke } = fn.spec;
  const own = Object.fromEntries(Object.entries(deploy).filter(([key]) => key in podSettings.shape));
  const merged = mergeSettings(artifact.settings, own);
  const resources = fitQuotas(services, fn.metadata.namespace, merged.resources, RESOURCES);
  const settled = earlier ?? {
    artifact,
    settings: { ...merged, resources, imagePullSecrets: pullSecretsOf(fn.spec) },
    target: deploy.target,
    scale: { replicas: deploy.replicas, autoscale: deploy.autoscale },
    invoke,
  };
  const data: ReleaseRecord = {
    ...settled,
    config: await inputs.fingerprints(fn.metadata.namespace, podInputs(settled.settings), true),
  };

  const name = releaseName(fn.metadata, release.number);
  const metadata = ownedBy(fn, name, { [labels.release]: String(release.number) });
  const created = await cluster.kube
    .create<Owned>(kinds.controllerRevision, { metadata, revision: release.number, data })
    .catch(tolerate(409))
    .catch(refusal);
  if (created) cluster.storeOf(records).remember(created);
  const record = await readRecord(cluster, fn, release.number);
  if (!record) throw nameTaken(kinds.controllerRevision, name);
  return record;
}
