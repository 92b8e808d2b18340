import type { Services } from '../../activities/services.ts';
import { WORKFLOW_TYPES } from '../../lib/temporal/protocol.ts';

/** Equal counts can hide one missing workflow behind one orphan, so every so often the ids are compared anyway. */
const SWEEPS_PER_LISTING = 20;

/** The workflows of one type that should be open. */
export interface Expectation {
  type: string;
  /** By workflow id: what its memo's `version` should be, if it has one, and how to start or wake it. */
  expected(): Map<string, { version?: string; fix(): void }>;
  /** For one that is open with nothing to work for. */
  onOrphan(workflowId: string): unknown;
  /** True while starts are under way, when a comparison would only find those. */
  isBusy(): boolean;
}

/** Finds resources without an open workflow, as after a termination, a failed replay or a lost database, and the reverse. */
export class Sweeper {
  readonly #services: Services;
  readonly #expectations: Expectation[];
  readonly #suspects = new Map<Expectation, Set<string>>();
  #sweeps = 0;

  constructor(services: Services, expectations: Expectation[]) {
    this.#services = services;
    this.#expectations = expectations;
  }

  async sweep(): Promise<void> {
    const { cluster, schedules, workflows } = this.#services;
    const isThorough = this.#sweeps++ % SWEEPS_PER_LISTING === 0;
    let restarted = false;
    for (const expectation of this.#expectations)
      restarted = (await this.#compare(expectation, isThorough)) || restarted;
    if (isThorough || cluster.functions.all().some(({ spec }) => spec.schedules?.length)) await schedules.sweep();
    if (isThorough) await this.#terminateUnknown();
    if (isThorough || restarted) await workflows.deleteStaleFailures();
  }

  /** Returns whether anything had to be put right. */
  async #compare(expectation: Expectation, isThorough: boolean): Promise<boolean> {
    const { workflows } = this.#services;
    const condition = `WorkflowType = '${expectation.type}'`;
    const count = await workflows.countOpen(condition);
    const expected = expectation.expected();
    const suspects = this.#suspects.get(expectation) ?? new Set();
    if (expectation.isBusy() || !(isThorough || count !== expected.size || suspects.size > 0)) return false;

    const open = new Map(
      (await workflows.listOpen(condition)).map(({ workflowId, memo }) => [workflowId, memo?.version]),
    );
    const isOdd = (id: string): boolean =>
      open.has(id) !== expected.has(id) || open.get(id) !== expected.get(id)?.version;
    const odd = new Set([...open.keys(), ...expected.keys()].filter(isOdd));
    // Temporal's listing lags, so a workflow must be odd twice running.
    const confirmed = odd.intersection(suspects);
    for (const id of confirmed) await (expected.has(id) ? expected.get(id)?.fix() : expectation.onOrphan(id));
    this.#suspects.set(expectation, odd.difference(confirmed));
    return confirmed.size > 0;
  }

  /** No worker could ever run a type that this version does not have. */
  async #terminateUnknown(): Promise<void> {
    const { workflows } = this.#services;
    const condition = Object.values(WORKFLOW_TYPES).map((type) => `WorkflowType != '${type}'`);
    for (const { workflowId, runId } of await workflows.listOpen(condition.join(' AND ')))
      await workflows.withOpen(workflowId, (handle) => handle.terminate('This version has no such workflow'), runId);
  }
}
