// The migration from format 1, in which a Function's status listed its releases and ControllerRevisions held their settings.

import type { Deploy, PodSettings } from '../../crds/deploy.ts';
import type { FunctionResource, FunctionSpec } from '../../crds/function.ts';
import type { Artifact, Release, ReleaseSettings, ReleaseSpec, ReleaseStatus } from '../../crds/release.ts';
import type { Answer, Request } from '../../crds/request.ts';
import type { ReleaseSummary } from '../../crds/status.ts';
import type { Cluster } from '../kube/cluster.ts';
import { kinds } from '../kube/kinds.ts';
import { releaseRef, workloadName } from '../kube/names.ts';
import type { Owned } from '../kube/objects.ts';
import { hashOf } from '../support/hash.ts';
import { findRelease, isReleased } from './history.ts';
import type { ReleaseRecords } from './records.ts';
import { recoverTemplate } from './restore.ts';
import { releasesOf } from './serving-state.ts';
import { settingsOf, withCurrentAccess } from './settings.ts';

interface Keys1 {
  source: string;
  release: string;
}

interface Release1 extends ReleaseSummary {
  keys: Keys1;
  inputs: Record<string, string>;
  config?: Record<string, string>;
  tree?: string;
  built?: string;
  answer?: Answer;
}

interface Record1 {
  artifact: Artifact;
  settings: PodSettings;
  target: Deploy['target'];
  scale: Pick<Deploy, 'replicas' | 'autoscale'>;
  invoke?: Request;
  config: Record<string, string>;
}

/** Later fields of `spec.deploy` may have defaults, which format 1's hashes did not cover. */
const DEPLOY_FIELDS = `enabled target port command args env envFrom volumes resources probes securityContext
  serviceAccountName imagePullSecrets nodeSelector tolerations labels annotations`.split(/\s+/);

export function isFormat1({ status }: FunctionResource): boolean {
  return status.attempt?.keys !== undefined;
}

function keysOf1({ source: origin, image, build, deploy, invoke }: FunctionSpec): Keys1 {
  const { runtime, repository, baseImage, env, signingSecretRef } = build;
  const files = origin?.inline ?? { ...origin?.git, interval: undefined };
  const source = hashOf(
    image ?? [files, runtime, repository, baseImage, env, signingSecretRef, deploy.nodeSelector, invoke?.format],
  );
  const fields = [...DEPLOY_FIELDS, ...(deploy.target === 'knative' ? ['replicas', 'autoscale'] : [])];
  const pod = Object.fromEntries(Object.entries(deploy).filter(([field]) => fields.includes(field)));
  return { source, release: hashOf([source, build.secretRef, pod, invoke]) };
}

/** Format 1 kept only hashes of a spec. One that has changed since is pieced together from what its release ran. */
function settingsFor(fn: FunctionResource, { keys, plan }: Release1, record: Record1 | undefined): ReleaseSettings {
  const [current, currentKeys] = [settingsOf(fn), keysOf1(fn.spec)];
  if (keys.release === currentKeys.release) return current;
  const origin =
    keys.source === currentKeys.source ? current : { image: record?.artifact.image ?? 'unknown', build: current.build };
  // The record's settings start with those that came with the image, which are added again when pods are rendered.
  const envFrom = record?.settings.envFrom?.slice(record.artifact.settings.envFrom?.length ?? 0);
  const pod = { ...record?.settings, ...record?.scale, envFrom, annotations: record?.settings.annotations ?? {} };
  const deploy = { ...pod, enabled: plan.includes('deploy'), target: record?.target ?? 'deployment', timeout: '5m' };
  return { ...origin, deploy, invoke: record?.invoke };
}

/** `earlier` holds the Releases before it, newest first. */
function convert(
  fn: FunctionResource,
  old: Release1,
  record: Record1 | undefined,
  earlier: Release[],
): Pick<Release, 'spec' | 'status'> {
  const { number, outcome, stage, finishedAt } = old;
  const reused = findRelease(earlier, old.reuses);
  const settings = settingsFor(fn, old, record);
  const rolledBack = reused
    ? withCurrentAccess(reused.spec, settingsOf(fn))
    : settingsFor(fn, { ...old, keys: { source: '', release: '' } }, record);
  const isPromoted = outcome === 'Succeeded' || (stage === 'promote' && !outcome);
  const isServing = number === fn.status.serving || (isPromoted && !outcome);
  const artifact = record?.artifact ?? reused?.status.artifact;
  const hasPods = record && old.plan.includes('deploy') && ['deploy', 'invoke', 'promote'].includes(stage ?? '');
  const spec: ReleaseSpec = {
    function: fn.metadata.name,
    number,
    trigger: old.trigger,
    steps: !finishedAt && fn.status.serving ? [...old.plan, 'retire'] : old.plan,
    ...(old.rollback ? { ...rolledBack, hold: { settings } } : settings),
    previous: old.rollback ? reused?.spec.previous : earlier.find(isReleased)?.spec.number,
    reuses: old.reuses,
    rebuild: old.rebuild,
    inputs: old.inputs,
  };
  const status: ReleaseStatus = {
    phase: (finishedAt && outcome) || 'Running',
    outcome,
    step: stage,
    attempts: old.reason ? old.attempts : undefined,
    reason: old.reason,
    message: old.message,
    steps: old.stages,
    startedAt: old.startedAt,
    promotedAt: isPromoted ? (finishedAt ?? old.startedAt) : undefined,
    finishedAt,
    weight: isServing ? 100 : 0,
    commit: old.commit,
    tree: old.rollback ? reused?.status.tree : old.tree,
    heldTree: old.rollback ? old.tree : undefined,
    built: old.built,
    image: old.image ?? artifact?.image,
    artifact,
    workload: hasPods ? workloadName(fn.metadata, number) : undefined,
    config: hasPods ? record.config : undefined,
    answer: number === fn.status.serving ? fn.status.invoke : old.answer,
  };
  if (outcome) return { spec, status };
  // One that was between two steps repeats the last, so that the step's end is recorded in today's way.
  const step = stage ?? spec.steps[0];
  return { spec, status: { ...status, step, steps: old.stages.filter(({ name }) => name !== step) } };
}

/** Makes a Release of each release that the status lists. The next status write then leaves format 1 behind. */
export async function migrateFormat1(
  cluster: Cluster,
  records: ReleaseRecords,
  fn: FunctionResource,
): Promise<Release[]> {
  const { attempt, releases = [] } = fn.status as { attempt?: Release1; releases?: Release1[] };
  const listed = new Map([...releases, ...(attempt ? [attempt] : [])].map((old) => [old.number, old]));
  const migrated: Release[] = [];

  async function add({ spec, status }: Pick<Release, 'spec' | 'status'>): Promise<void> {
    const draft = { metadata: { ...fn.metadata, ...releaseRef(fn.metadata, spec.number) }, spec, status };
    const existing = findRelease(releasesOf(cluster, fn), spec.number);
    migrated.unshift(
      existing ?? (await records.create(fn, spec, { ...status, template: recoverTemplate(cluster, draft) })),
    );
  }

  for (const old of [...listed.values()].sort((a, b) => a.number - b.number)) {
    const ref = { namespace: fn.metadata.namespace, name: workloadName(fn.metadata, old.number) };
    const record = await cluster.kube.get<Owned>(kinds.controllerRevision, ref);
    await add(convert(fn, old, record?.data as Record1 | undefined, migrated));
  }
  // After a failed change was reverted, the newest release was the serving one again. Today that is a Release of its own.
  const [newest, reverted] = [migrated[0], findRelease(migrated, attempt?.number)];
  if (newest && reverted && reverted !== newest) {
    const { number } = reverted.spec;
    await add({
      spec: { ...reverted.spec, number: newest.spec.number + 1, trigger: 'Resumed', reuses: number },
      status: reverted.status,
    });
    await records.write(reverted, { weight: 0 });
  }
  return migrated;
}
