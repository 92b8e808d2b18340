import type { Services } from '../../activities/services.ts';
import { STARTING_INVOCATIONS } from '../../crds/invocation.ts';
import type { Ref } from '../../crds/metadata.ts';
import { Admissions } from '../../lib/temporal/admissions.ts';
import { calledFunction } from '../../lib/invocation/invocation.ts';
import type { Cluster } from '../../lib/kube/cluster.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { invocationWorkflowId, keyOf, refOf } from '../../lib/kube/names.ts';
import { milliseconds } from '../../lib/support/duration.ts';
import { KeyedQueue } from '../../lib/support/keyed-queue.ts';
import { WORKFLOW_TYPES } from '../../lib/temporal/protocol.ts';
import type { Workflows } from '../../lib/temporal/workflows.ts';

/** More waiting Invocations than this, in one namespace. */
const FLOOD = 100;

/** Starts a workflow for each unfinished Invocation, cancels it on deletion, and removes finished ones in time. */
export class InvocationStarter {
  readonly queue: KeyedQueue;
  readonly admissions: Admissions;
  readonly #cluster: Cluster;
  readonly #workflows: Workflows;
  readonly #clusterName: string;
  /** The uid that each name's workflow was started for. */
  readonly #started = new Map<string, string>();
  readonly #abandoned = new Set<string>();

  constructor({ cluster, workflows, settings }: Services, onError: (key: string, error: unknown) => void) {
    this.#cluster = cluster;
    this.#workflows = workflows;
    this.#clusterName = settings.cluster;
    this.queue = new KeyedQueue(8, (key) => this.#look(key), onError);
    // Turns alone are not enough: a flood would still keep Temporal and the API server so busy that everyone waits.
    const spacing = (namespace: string, waiting: number): number =>
      waiting > FLOOD && cluster.functions.all().some(({ metadata }) => metadata.namespace !== namespace)
        ? 1000 / settings.invocationRate
        : 0;
    this.admissions = new Admissions(STARTING_INVOCATIONS, (key) => this.queue.add(key), spacing);
  }

  start(): void {
    this.#cluster.invocations.on('change', ({ metadata, status }, deleted) => {
      if (deleted && !status.finishedAt) this.#abandoned.add(keyOf(metadata));
      this.queue.add(keyOf(metadata));
    });
    for (const { metadata } of this.#cluster.invocations.all()) this.queue.add(keyOf(metadata));
  }

  /** For a name whose workflow is missing, or is open without an Invocation. */
  force(ref: Ref): void {
    this.#started.delete(keyOf(ref));
    if (!this.#cluster.invocations.get(ref)) this.#abandoned.add(keyOf(ref));
    this.queue.add(keyOf(ref));
  }

  async expire(): Promise<void> {
    for (const { metadata, spec, status } of this.#cluster.invocations.all()) {
      const ttl = milliseconds(spec.ttl);
      if (ttl > 0 && Date.parse(status.finishedAt ?? '') + ttl < Date.now())
        await this.#cluster.kube.delete(kinds.invocation, metadata);
    }
  }

  async #look(key: string): Promise<void> {
    const workflowId = invocationWorkflowId(this.#clusterName, refOf(key));
    // Another replica may already have started the workflow of a successor with the same name.
    if (this.#abandoned.has(key) && !(await this.#cluster.kube.get(kinds.invocation, refOf(key)))) {
      await this.#workflows.withOpen(workflowId, (handle) => handle.cancel());
    }
    this.#abandoned.delete(key);
    const invocation = this.#cluster.invocations.get(refOf(key));
    if (!invocation || invocation.status.finishedAt) {
      this.#started.delete(key);
      return this.admissions.release(key);
    }
    if (this.#started.get(key) === invocation.metadata.uid) return;
    // One that has a workflow has had its turn, perhaps from an earlier process.
    if (!invocation.status.workflowId && !this.admissions.admit(key)) return;
    const started = await this.#workflows.start({
      type: WORKFLOW_TYPES.invocation,
      workflowId,
      args: [{ ...refOf(key), uid: invocation.metadata.uid }],
      fn: calledFunction(invocation),
      phase: 'Pending',
      staticSummary: `Invocation ${key} of ${invocation.spec.function}`,
    });
    if (started || invocation.status.workflowId) this.#started.set(key, invocation.metadata.uid);
    // The open workflow may be that of a deleted namesake, which ends in a moment.
    else setTimeout(() => this.queue.add(key), 500).unref();
  }
}
