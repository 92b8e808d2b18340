import { CancellationScope, condition, sleep } from '@temporalio/workflow';
import type { StepInput } from '../../crds/protocol.ts';
import type { Release, Stage } from '../../crds/status.ts';
import { once } from '../activities.ts';
import { backoff, faultOf, isStale } from '../faults.ts';
import type { Ledger } from './ledger.ts';
import { repeatsServing } from './plan.ts';
import { STAGES } from './present.ts';

const UNDOS = {
  removeBuild: 'Undo: remove the build Job',
  withdraw: 'Undo: keep traffic on the last good release and remove the new pods',
};
type Undo = keyof typeof UNDOS;
const UNDO_OF: Partial<Record<Stage, Undo>> = { build: 'removeBuild', deploy: 'withdraw' };
const UNDO_ATTEMPTS = 5;

/** The saga of one release. It takes up the release where the status left it, so any workflow run can finish it. */
export class ReleaseSaga {
  readonly release: Release;
  ended = false;
  /** What broke the saga itself, as opposed to the release. */
  error?: unknown;
  /** True between attempts, when no activity is running. */
  resting = false;
  readonly #ledger: Ledger;
  readonly #scope = new CancellationScope();
  readonly #undos: Undo[] = [];

  constructor(ledger: Ledger, release: Release) {
    this.#ledger = ledger;
    this.release = release;
    void this.#run()
      .catch((error: unknown) => (this.error = error))
      .finally(() => (this.ended = true));
  }

  /** Clone, build, push, deploy, invoke, promote: those of them that the release was planned with. */
  async #forward(): Promise<void> {
    const { release } = this;
    for (const stage of release.plan) {
      const knowsSourceOnly = stage !== 'clone' && release.stages.every(({ name }) => name === 'clone');
      if (knowsSourceOnly && repeatsServing(this.#ledger.status, release, this.#ledger.seen)) return;
      const undo = UNDO_OF[stage];
      if (undo) this.#undos.push(undo);
      if (!release.stages.some(({ name }) => name === stage)) await this.#step(stage);
    }
  }

  /** Stops the step that is running, once the release has been given an outcome. */
  interrupt(): void {
    if (!this.#scope.consideredCancelled) this.#scope.cancel();
  }

  async #run(): Promise<void> {
    await this.#scope
      .run(() => this.#forward())
      .catch((error: unknown) => {
        if (isStale(error) || !this.release.outcome) throw error;
      });
    if (!this.release.outcome) return;
    await this.#ledger.save();
    for (const undo of this.#undos.reverse()) await this.#undo(undo);
  }

  get #input(): StepInput {
    return { ...this.#ledger.subject, release: this.release.number };
  }

  async #step(stage: Stage): Promise<void> {
    const { release } = this;
    const { phase, summary } = STAGES[stage];
    const started = Date.now();
    if (release.stage !== stage && !release.outcome) {
      Object.assign(release, { stage, attempts: 0 });
      const message = `Release ${release.number} (${release.trigger}): ${summary}`;
      if (stage !== 'promote') this.#ledger.notices.push({ type: 'Normal', reason: phase, message });
    }
    while (!release.outcome) {
      release.attempts = (release.attempts ?? 0) + 1;
      await this.#ledger.save();
      try {
        const findings = await once(`Release ${release.number}: ${summary}`)[stage](this.#input);
        Object.assign(release, findings, { reason: undefined, message: undefined });
        release.stages.push({ name: stage, milliseconds: Date.now() - started });
        return;
      } catch (error) {
        if (release.outcome || isStale(error)) throw error;
        await this.#recover(error);
      }
    }
    throw new Error(`release ${release.number} ended during ${stage}`);
  }

  /** A lasting fault ends the release. A passing one is shown, and waited out unless `retry` cuts that short. */
  async #recover(error: unknown): Promise<void> {
    const { release } = this;
    const { reason, message, lasting, findings } = faultOf(error);
    if (!lasting && message !== release.message) {
      this.#ledger.notices.push({ type: 'Warning', reason: 'Retrying', message: `${release.stage}: ${message}` });
    }
    Object.assign(release, findings, { reason, message, outcome: lasting ? 'Failed' : undefined });
    if (lasting) return;
    this.resting = true;
    await this.#ledger.save();
    await condition(() => !this.resting, backoff(release.attempts ?? 1), {
      summary: 'Back off; retry cuts this short',
    });
    this.resting = false;
  }

  async #undo(undo: Undo): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await once(UNDOS[undo])[undo](this.#input);
      } catch (error) {
        if (isStale(error)) throw error;
        if (attempt < UNDO_ATTEMPTS) {
          await sleep(backoff(attempt));
          continue;
        }
        // Drift repair goes on trying, so the next release need not wait for this.
        const message = [`The undo (${undo}) failed: ${faultOf(error).message}`, this.release.message];
        Object.assign(this.release, { reason: 'UndoFailed', message: message.filter(Boolean).join('\n') });
        return;
      }
    }
  }
}
