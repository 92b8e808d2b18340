import type { Services } from '../../activities/services.ts';
import type { Release } from '../../crds/release.ts';
import { keyOf, releaseWorkflowId } from '../../lib/kube/names.ts';
import { progressOf } from '../../lib/release/release-page.ts';
import { releasesOf } from '../../lib/release/serving-state.ts';
import { KeyedQueue } from '../../lib/support/keyed-queue.ts';
import { Admissions } from '../../lib/temporal/admissions.ts';
import { WORKFLOW_TYPES, type ReleaseSubject } from '../../lib/temporal/protocol.ts';
import type { Start } from '../../lib/temporal/workflows.ts';

const STARTING_RELEASES = 16;
const QUEUED = {
  reason: 'ReleaseQueued',
  message: `The release waits for its turn; the operator starts ${STARTING_RELEASES} of a namespace's releases at a time`,
};

/** Starts a workflow for each unfinished Release, and tells it of what others do to that Release. */
export class ReleaseWatcher {
  readonly queue: KeyedQueue;
  readonly admissions = new Admissions(STARTING_RELEASES, (key) => this.queue.add(key));
  readonly #services: Services;
  /** The Releases whose workflows are to be started or woken. */
  readonly #due = new Map<string, { release: Release; start: boolean }>();

  constructor(services: Services, onError: (key: string, error: unknown) => void) {
    this.#services = services;
    this.queue = new KeyedQueue(8, (key) => this.#send(key), onError);
  }

  start(): void {
    const { cluster, reconciler, backlog } = this.#services;
    reconciler.on('release', (release, created) => this.add(release, created));
    cluster.releases.on('change', (release, deleted) => {
      const { metadata, status } = release;
      const hasBegun = status.outcome ?? status.template ?? status.attempts ?? status.steps[0];
      backlog.note(metadata.uid, !deleted && !hasBegun);
      if (deleted || status.finishedAt) this.admissions.release(keyOf(metadata));
      if (deleted && !status.finishedAt) this.add(release, false);
    });
    // The last process may have died between a write and its signal.
    for (const release of this.unfinished()) this.add(release, true);
  }

  unfinished(): Release[] {
    const { cluster } = this.#services;
    const live = cluster.functions.all().filter(({ metadata }) => !metadata.deletionTimestamp);
    return live.flatMap((fn) => releasesOf(cluster, fn).filter(({ status }) => !status.finishedAt));
  }

  add(release: Release, start: boolean): void {
    const key = keyOf(release.metadata);
    const earlier = this.#due.get(key);
    this.#due.set(key, {
      release,
      start: start || (earlier?.start === true && earlier.release.metadata.uid === release.metadata.uid),
    });
    this.queue.add(key);
  }

  async #send(key: string): Promise<void> {
    const due = this.#due.get(key);
    if (!due || (due.start && !this.#hasTurn(due.release))) return;
    if (!due.start || !(await this.#startWorkflow(due.release)))
      await this.#services.workflows.wake(this.workflowIdOf(due.release));
    if (this.#due.get(key) === due) this.#due.delete(key);
  }

  /** A rollback, an undo and a release that has begun wait for nobody. */
  #hasTurn({ metadata, spec }: Release): boolean {
    const { cluster, waits } = this.#services;
    const status = cluster.releases.get(metadata)?.status;
    const hasTurn =
      !status || Boolean(spec.hold ?? status.outcome ?? status.steps[0]) || this.admissions.admit(keyOf(metadata));
    const fn = keyOf({ ...metadata, name: spec.function });
    if (hasTurn) waits.end(fn, QUEUED);
    else waits.begin(fn, QUEUED);
    return hasTurn;
  }

  /** Returns false when the Release needs no new run. */
  async #startWorkflow({ metadata: { namespace, name, uid } }: Release): Promise<boolean> {
    const { cluster, workflows } = this.#services;
    const release = cluster.releases.get({ namespace, name });
    if (release?.metadata.uid !== uid || release.status.finishedAt) return false;
    const { number, trigger } = release.spec;
    const fn = { namespace, name: release.spec.function };
    const start: Start = {
      type: WORKFLOW_TYPES.release,
      workflowId: this.workflowIdOf(release),
      args: [{ namespace, name, uid, fn, number } satisfies ReleaseSubject, progressOf(this.#services, release)],
      fn,
      memo: { uid },
      staticSummary: `Release ${number} of ${keyOf(fn)} (${trigger})`,
    };
    if (await workflows.start(start)) return true;
    // The open workflow may be that of an earlier Function with the same name.
    const open = await workflows.withOpen(start.workflowId, (handle) => handle.describe());
    return open?.memo?.uid !== uid && workflows.start({ ...start, replace: true });
  }

  workflowIdOf({ metadata, spec }: Release): string {
    return releaseWorkflowId(this.#services.settings.cluster, { ...metadata, name: spec.function }, spec.number);
  }
}
