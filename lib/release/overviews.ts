import type { FunctionResource } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import { functionWorkflowId, keyOf } from '../kube/names.ts';
import type { KubeServices } from '../kube/services.ts';
import { WORKFLOW_TYPES, type Overview } from '../temporal/protocol.ts';
import type { Workflows } from '../temporal/workflows.ts';
import { functionPage } from './function-page.ts';
import { observe } from './observe.ts';

/** What a newcomer needs to read a Function's page in the Temporal UI. */
const GUIDE =
  'This workflow is **Running** for as long as the Function exists, and **Current Details** has its state. Each ' +
  'release has a workflow of its own.\n\nSignals: `retry`, `cancel`, `rollback`, `rebuild` and `unpin` with no data, ' +
  'and `pin` with the number of a release.';

/** Keeps each Function's own workflow open, and its page current. */
export class Overviews {
  readonly #services: KubeServices;
  readonly #workflows: Workflows;

  constructor(services: KubeServices, workflows: Workflows) {
    this.#services = services;
    this.#workflows = workflows;
  }

  /** A change of code counts, so that a run which no longer replays fails before a person's signal finds that out. */
  versionOf({ metadata, status }: FunctionResource): string {
    return `${this.#services.settings.workflowsVersion}/${metadata.uid}/${status.sequence}`;
  }

  /** `undefined` when the Function is gone. */
  async describe(ref: Ref): Promise<Overview | undefined> {
    const situation = await observe(this.#services, ref);
    if (!situation) return undefined;
    const { fn } = situation;
    const { phase = 'Pending', message, serving, commit, image } = fn.status;
    return {
      status: { phase, message, serving, commit, image },
      page: functionPage(this.#services.settings, situation),
      version: this.versionOf(fn),
    };
  }

  /** Starts the workflow, or tells it to look again. `isNew` says which is likely to be needed. */
  async show(ref: Ref, isNew = false): Promise<void> {
    if (isNew && (await this.#start(ref))) return;
    if (!(await this.#workflows.wake(this.#idOf(ref)))) await this.#start(ref);
  }

  /** Puts a run of today's workflow in place of one of any other type, with no moment between. */
  async takeOver(ref: Ref): Promise<void> {
    const open = await this.#workflows.withOpen(this.#idOf(ref), (handle) => handle.describe());
    await this.#start(ref, open !== undefined && open.type !== WORKFLOW_TYPES.function);
  }

  /** Starts the next run as soon as this one has closed. Unlike continue-as-new, that keeps the summary. */
  async followRun(ref: Ref, runId: string): Promise<void> {
    await this.#workflows.withOpen(this.#idOf(ref), (handle) => handle.result(), runId);
    await this.#start(ref);
  }

  async #start({ namespace, name }: Ref, replace = false): Promise<boolean> {
    const fn = { namespace, name };
    const overview = await this.describe(fn);
    if (!overview) return false;
    return this.#workflows.start({
      type: WORKFLOW_TYPES.function,
      workflowId: this.#idOf(fn),
      args: [fn, overview],
      fn,
      phase: overview.status.phase,
      memo: { version: overview.version },
      staticSummary: `Function ${keyOf(fn)}`,
      staticDetails: GUIDE,
      replace,
    });
  }

  #idOf(ref: Ref): string {
    return functionWorkflowId(this.#services.settings.cluster, ref);
  }
}
