import type { FunctionResource } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import type { Release, ReleaseSpec, ReleaseStatus } from '../../crds/release.ts';
import { checkpointOf, withStatus } from '../kube/checkpoint.ts';
import { tolerate } from '../kube/client.ts';
import type { EventRecord } from '../kube/events.ts';
import { kinds } from '../kube/kinds.ts';
import { releaseRef, releaseWorkflowId } from '../kube/names.ts';
import { ownedBy, refusal } from '../kube/ownership.ts';
import type { KubeServices } from '../kube/services.ts';
import type { Metrics } from '../support/metrics.ts';
import { withFollowUps } from './follow-ups.ts';
import { isReleased } from './history.ts';
import { startsNoPods, STEPS } from './steps.ts';
import { traceRelease } from './trace.ts';

type Change = Partial<ReleaseStatus>;

/** The Event that a change to a Release's status is worth. */
function eventFor({ spec, status }: Release, before: ReleaseStatus | undefined): EventRecord | undefined {
  const name = `Release ${spec.number}`;
  const { outcome, step = 'deploy', message } = status;
  if (isReleased({ status })) {
    const isNews = !before || !isReleased({ status: before });
    return isNews ? { type: 'Normal', reason: 'Released', message: `${name}: ${status.image}` } : undefined;
  }
  if (outcome) {
    if (!status.finishedAt || before?.finishedAt) return undefined;
    if (outcome === 'Failed')
      return { type: 'Warning', reason: 'Failed', message: `${name} failed at ${step}: ${message}` };
    return { type: 'Normal', reason: outcome, message: `${name} was ${outcome.toLowerCase()} and undone` };
  }
  if (message && message !== before?.message)
    return { type: 'Warning', reason: 'Retrying', message: `${step}: ${message}` };
  if (step === before?.step || step === 'promote' || startsNoPods(spec)) return undefined;
  return { type: 'Normal', reason: STEPS[step].phase, message: `${name} (${spec.trigger}): ${STEPS[step].summary}` };
}

/** The only way that a Release is written. Each write also leaves its Event, metrics and spans. */
export class ReleaseRecords {
  readonly #services: KubeServices;
  readonly #metrics: Metrics;

  constructor(services: KubeServices, metrics: Metrics) {
    this.#services = services;
    this.#metrics = metrics;
  }

  /** Reads from the API server. `undefined` when that Release is gone. */
  async read(ref: Ref & { uid: string }): Promise<Release | undefined> {
    const { kube, releases } = this.#services.cluster;
    const live = await kube.get<Release>(kinds.release, ref);
    if (live) releases.remember(live);
    return live?.metadata.uid === ref.uid ? withStatus(live) : undefined;
  }

  /** Fails with 409 when the number is taken. */
  async create(fn: FunctionResource, spec: ReleaseSpec, start: ReleaseStatus): Promise<Release> {
    const { cluster, settings } = this.#services;
    const status = {
      ...withFollowUps(settings, fn, undefined, start),
      workflowId: releaseWorkflowId(settings.cluster, fn.metadata, spec.number),
    };
    const metadata = { ...ownedBy(fn, releaseRef(fn.metadata, spec.number).name), annotations: checkpointOf(status) };
    const created = await cluster.kube.create<Release>(kinds.release, { metadata, spec, status });
    cluster.releases.remember(created);
    if (!status.finishedAt) await this.#announce(created, undefined);
    return created;
  }

  /** Changes the status of the Release as it was read, and fails with 409 if it has moved on since. */
  async write(release: Release, change: Change, owner?: FunctionResource): Promise<Release> {
    const { kube, releases, functions } = this.#services.cluster;
    const { metadata } = release;
    const fn = functions.get({ ...metadata, name: release.spec.function });
    const status = withFollowUps(this.#services.settings, fn, release.status, { ...release.status, ...change });
    const isWarning = eventFor({ ...release, status }, release.status)?.reason === 'Failed';
    // Whoever sees a failure in the status then finds its Event too.
    if (isWarning) await this.#announce({ ...release, status }, release.status);
    const written = await kube.patch<Release>(kinds.release, metadata, [
      { op: 'add', path: '/metadata/resourceVersion', value: metadata.resourceVersion },
      { op: 'add', path: '/metadata/annotations', value: { ...metadata.annotations, ...checkpointOf(status) } },
      ...(owner ? [{ op: 'add', path: '/metadata/ownerReferences', value: ownedBy(owner, '').ownerReferences }] : []),
      // Nobody applies a Release, and the API server spends less on one whose fields have no recorded owners.
      { op: 'add', path: '/metadata/managedFields', value: [{}] },
      { op: 'add', path: '/status', value: status },
    ]);
    releases.remember(written);
    if (!isWarning) await this.#announce(written, release.status);
    if (status.finishedAt && !release.status.finishedAt) this.#metrics.releaseEnded(status.phase, status.steps);
    traceRelease(this.#services.tracing, written, release.status);
    return written;
  }

  /** Like `write`, but works the change out again until it fits. `undefined` when the Release is gone. */
  async update(start: Release, changeOf: (release: Release) => Change | undefined): Promise<Release | undefined> {
    const cached = this.#services.cluster.releases.get(start.metadata);
    let release: Release | undefined = cached?.metadata.uid === start.metadata.uid ? cached : start;
    while (release) {
      const change = changeOf(release);
      if (!change) return release;
      const written = await this.write(release, change).catch(tolerate(404, 409)).catch(refusal);
      if (written) return written;
      release = await this.read(start.metadata);
    }
    return undefined;
  }

  async #announce(release: Release, before: ReleaseStatus | undefined): Promise<void> {
    const event = eventFor(release, before);
    const fn = this.#services.cluster.functions.get({ ...release.metadata, name: release.spec.function });
    if (event && fn) await this.#services.events.record(fn, event);
  }
}
