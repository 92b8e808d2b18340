import {
  CancellationScope,
  CancelledFailure,
  condition,
  setCurrentDetails,
  sleep as timer,
} from '@temporalio/workflow';
import type { StepName } from '../crds/release.ts';
import { STEPS } from '../lib/release/steps.ts';
import { paragraphs, verbatim } from '../lib/support/markdown.ts';
import type { Progress, ReleaseSubject } from '../lib/temporal/protocol.ts';
import { brief, quick, retried } from './activities.ts';
import { causeOf, workflowFailure } from './errors.ts';
import { openInbox } from './inbox.ts';

const SIGNALS = {
  retry: 'During a backoff, try now.',
  cancel: 'Stop this release and undo it. The last good release serves.',
  approve: 'Let this release take traffic, or skip the pause that its canary is in.',
};

const UNDOS = {
  removeBuild: 'Undo: stop the build',
  withdraw: 'Undo: keep traffic on the last good release and remove the new pods',
};
const UNDO_ATTEMPTS = 5;

/** Thrown at the step where a release has failed, or has been cancelled or replaced. */
export class ReleaseStopped extends Error {}

/** One run's view of its Release, and how it runs steps, takes signals and ends. */
export class ReleaseRun {
  readonly #subject: ReleaseSubject;
  readonly #inbox = openInbox(SIGNALS);
  readonly #undos: (keyof typeof UNDOS)[] = [];
  #progress: Progress;
  #attempt?: CancellationScope;
  #ignored?: string;

  constructor(subject: ReleaseSubject, start: Progress) {
    this.#subject = subject;
    this.#progress = start;
    setCurrentDetails(start.page);
    void CancellationScope.nonCancellable(() => this.#listen());
  }

  /** Runs the step if the Release is at it. Temporal retries it until it succeeds or meets a terminal error. */
  async run(step: StepName): Promise<void> {
    const { summary } = STEPS[step];
    if (this.#progress.step === step && this.#progress.isBrief) {
      const activity = brief(summary)[step];
      this.#accept(await activity(this.#subject).catch(() => this.#progress));
    }
    while (this.#progress.step === step) {
      if (this.#progress.outcome) throw new ReleaseStopped();
      const attempt = (this.#attempt = new CancellationScope());
      const result = await attempt.run(() => retried(summary)[step](this.#subject)).catch(() => undefined);
      this.#attempt = undefined;
      this.#accept(result ?? (await quick('Read the Release').readRelease(this.#subject)));
      // The step failed without a word in the Release, which only a broken worker does.
      if (!result && !this.#progress.outcome && !attempt.consideredCancelled) await timer('1 second');
    }
  }

  async waitForApproval(): Promise<void> {
    await condition(
      () => this.#progress.step !== 'approve' || Boolean(this.#progress.outcome ?? this.#progress.isApproved),
    );
  }

  async waitOutBake(): Promise<void> {
    const isBaking = (): boolean =>
      this.#progress.step === 'bake' && !this.#progress.outcome && Boolean(this.#progress.bakeUntil);
    const left = Date.parse(this.#progress.bakeUntil ?? '') - Date.now();
    if (isBaking() && left > 0)
      await condition(() => !isBaking(), left, { summary: 'Bake: the replaced release stands by' });
  }

  undoLater(step: StepName, undo: keyof typeof UNDOS): void {
    if (this.#progress.steps.includes(step)) this.#undos.unshift(undo);
  }

  async undo(): Promise<void> {
    let undoError: string | undefined;
    for (const undo of this.#progress.finished ? [] : this.#undos) {
      const activities = retried(UNDOS[undo], UNDO_ATTEMPTS);
      await activities[undo](this.#subject).catch((error: unknown) => {
        undoError = `The undo (${undo}) failed: ${causeOf(error).message}`;
      });
    }
    this.#accept(await quick('Record the outcome').finishRelease(this.#subject, undoError));
  }

  /** Ends the workflow as the release ended: Completed, Failed or Canceled. */
  async end(): Promise<string> {
    const { outcome, reason = 'Failed', summary } = this.#progress;
    if (outcome === 'Succeeded') return summary;
    if (outcome === 'Failed') throw workflowFailure(reason, summary);
    if (!this.#inbox.cancelRequested) await quick('End as Canceled').requestCancellation();
    await condition(() => this.#inbox.cancelRequested);
    throw new CancelledFailure(summary);
  }

  async #listen(): Promise<void> {
    const inbox = this.#inbox;
    for (;;) {
      await condition(() => inbox.changed || inbox.signals.length > 0);
      if (this.#progress.finished) return;
      inbox.changed = false;
      for (const signal of inbox.signals.splice(0))
        this.#ignored = await quick('Act on a signal').submitSignal(this.#subject.fn, signal, this.#subject.number);
      this.#accept(await quick('Read the Release').readRelease(this.#subject));
    }
  }

  #accept(progress: Progress): void {
    const before = this.#progress;
    if (progress.version < before.version) return;
    this.#progress = progress;
    setCurrentDetails(
      paragraphs(progress.page, this.#ignored && `The last signal changed nothing:\n${verbatim(this.#ignored)}`),
    );
    // A step that is running stops by itself. One that is backing off has to be cancelled.
    if (progress.outcome ?? progress.retryRequestedAt !== before.retryRequestedAt) this.#attempt?.cancel();
  }
}
