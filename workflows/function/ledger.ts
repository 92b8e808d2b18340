import { CancellationScope, setCurrentDetails, workflowInfo } from '@temporalio/workflow';
import type { Ref } from '../../crds/kinds.ts';
import type { Observation, Problem } from '../../crds/observation.ts';
import type { Notice, Subject } from '../../crds/protocol.ts';
import type { FunctionStatus } from '../../crds/status.ts';
import { quick } from '../activities.ts';
import { indexPhase } from '../display.ts';
import { details } from './details.ts';
import { present } from './present.ts';

/** The workflow's copy of the status, and the only way that it reaches the resource. */
export class Ledger {
  readonly ref: Ref;
  readonly status: FunctionStatus;
  seen: Observation;
  /** Why the dependents or schedules cannot be brought in step with the spec. */
  blocked?: Problem;
  /** Events that go out with the next write. */
  readonly notices: Notice[] = [];
  #lastWrite: Promise<void> = Promise.resolve();
  /** True while the last write has not begun, and so will hold whatever changes now. */
  #writeWaits = false;

  constructor(ref: Ref, status: FunctionStatus, seen: Observation) {
    this.ref = ref;
    this.status = { ...status, workflowId: workflowInfo().workflowId };
    this.seen = seen;
  }

  get subject(): Subject {
    return { ...this.ref, uid: this.seen.uid, sequence: this.status.sequence };
  }

  /** Writes take turns, and no cancel interrupts one. After a stale write, every later one fails too. */
  save(): Promise<void> {
    if (this.#writeWaits) return this.#lastWrite;
    this.#writeWaits = true;
    return (this.#lastWrite = this.#lastWrite.then(() => CancellationScope.nonCancellable(() => this.#write())));
  }

  async #write(): Promise<void> {
    this.#writeWaits = false;
    const { status, seen } = this;
    Object.assign(status, present(this.ref, status, seen, this.blocked, new Date().toISOString()));
    setCurrentDetails(details(status));
    indexPhase(status.phase);
    status.sequence = await quick(`Status: ${status.phase}`).writeStatus(
      this.subject,
      status,
      seen,
      this.notices.splice(0),
    );
  }
}
