import type { FunctionResource } from '../../crds/function.ts';
import { commandAnnotation, COMMANDS } from '../../crds/names.ts';
import { runningRelease, whatMatters, type Observation } from '../../crds/observation.ts';
import type { FunctionStatus } from '../../crds/status.ts';
import { specInputs } from '../clients/inputs.ts';
import { records } from '../deploy/dependents/records.ts';
import { driftOf, type Change } from '../deploy/drift.ts';
import { healthOf } from '../deploy/health.ts';
import { isOwnedBy, releaseOf } from '../deploy/ownership.ts';
import { worldOf } from '../deploy/world.ts';
import type { KubeObject } from '../../crds/kinds.ts';
import type { Services } from '../services.ts';
import { hashOf } from '../support/hash.ts';
import { keysOf } from './keys.ts';

export function digestOf(seen: Observation, status: FunctionStatus): string {
  return hashOf(whatMatters(seen, status));
}

/** The drift that is not a running step's or an undo's own business. */
function unattended(fn: FunctionResource, changes: Change[]): Change[] {
  const { attempt } = fn.status;
  if (fn.spec.suspend || fn.metadata.deletionTimestamp) return [];
  if (!attempt || attempt.finishedAt) return changes;
  const { stage } = runningRelease(fn.status) ?? {};
  const stepConverges = !stage || stage === 'deploy' || stage === 'promote';
  return stepConverges
    ? []
    : changes.filter(({ desired, live }) => releaseOf((desired ?? live) as KubeObject) !== attempt.number);
}

/** Looks at a Function through the stores. The watcher and the workflow share this, so they agree on what changed. */
export async function observationOf(
  { cluster, inputs }: Pick<Services, 'cluster' | 'inputs'>,
  fn: FunctionResource,
): Promise<{ seen: Observation; drift: Change[] }> {
  const { metadata, spec, status } = fn;
  const [named, used] = await Promise.all([
    inputs.fingerprints(metadata.namespace, specInputs(spec)),
    inputs.fingerprints(metadata.namespace, Object.keys(status.attempt?.config ?? {})),
  ]);
  const world = worldOf(cluster, fn);
  const drift = world ? unattended(fn, driftOf(cluster, world)) : [];
  const workloads = [world?.serving, world?.candidate].filter((workload) => workload !== undefined);
  const annotations = COMMANDS.map((command) => [
    command,
    metadata.annotations?.[commandAnnotation(command)]?.slice(0, 256),
  ]);
  const { route } = spec.deploy;
  const seen: Observation = {
    uid: metadata.uid,
    generation: metadata.generation ?? 0,
    deleting: Boolean(metadata.deletionTimestamp),
    suspended: spec.suspend,
    prebuilt: Boolean(spec.image),
    deploys: spec.deploy.enabled,
    verifies: Boolean(spec.invoke),
    idle: spec.deploy.replicas === 0 && spec.deploy.target === 'deployment',
    keys: keysOf(spec),
    schedules: { key: hashOf([spec.schedules, spec.suspend]), names: spec.schedules?.map(({ name }) => name) ?? [] },
    annotations: Object.fromEntries(annotations) as Observation['annotations'],
    named,
    used,
    records: cluster
      .storeOf(records)
      .of(metadata)
      .flatMap((record) => (record.data !== undefined && isOwnedBy(record, fn) && releaseOf(record)) || []),
    health: Object.fromEntries(workloads.map((workload) => [workload.number, healthOf(cluster, fn, workload)])),
    externalUrl: route && `${route.tlsSecretName ? 'https' : 'http'}://${route.host}${route.path}`,
    drifted: drift.length > 0,
  };
  return { seen, drift };
}
