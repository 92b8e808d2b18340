import { EventEmitter } from 'node:events';
import { ApplicationFailure } from '@temporalio/common';
import type { FunctionResource } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import type { Release } from '../../crds/release.ts';
import type { FunctionStatus, Phase } from '../../crds/status.ts';
import { KubeError, tolerate } from '../kube/client.ts';
import { kinds } from '../kube/kinds.ts';
import { FINALIZER, functionWorkflowId, keyOf } from '../kube/names.ts';
import { isTerminal, problemOf } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import { Lanes } from '../support/lanes.ts';
import { firstLine } from '../support/text.ts';
import { workflowUrl } from '../temporal/workflows.ts';
import { lastCrashOf } from './crashes.ts';
import { finalize } from './finalizer.ts';
import { isFormat1, migrateFormat1 } from './format-1.ts';
import { functionStatusOf, type PollReport } from './function-status.ts';
import { observe } from './observe.ts';
import { annotationsAtBirth, pendingCommands, type PendingCommand } from './pending-commands.ts';
import { readinessOf } from './readiness.ts';
import { scheduleRunsOf } from './schedule-runs.ts';
import { restoreReleases, restoreWait } from './restore.ts';
import type { ReleaseServices } from './services.ts';
import { settle, type Settled } from './settle.ts';
import type { Command, Head, MovedBases } from './situation.ts';

/** A pass starts again when the Function changes under it. */
const CONFLICT_ATTEMPTS = 5;
/** How soon a pass that was blocked is tried again, by the class of its error. */
const RETRY_MILLISECONDS = { transient: 3000, terminal: 30_000 };
/** How long a status write that can wait is put off at a time. */
const DEFERRED_MILLISECONDS = 10_000;

/** What only this replica knows, until a pass has stored it. */
export interface News {
  head?: Head;
  poll?: PollReport;
  /** The value of the annotation that asked for that poll. */
  polled?: string;
  moved?: MovedBases;
  signal?: Command;
  traffic?: FunctionStatus['traffic'];
}

export interface PassResult {
  /** Why the signal was ignored. */
  ignored?: string;
  /** Milliseconds until another pass is due, even if nothing changes. */
  againIn?: number;
}

interface ReconcilerEvents {
  /** A Release was made or changed behind its workflow's back. */
  release: [release: Release, created: boolean];
  status: [fn: FunctionResource];
}

/** Makes one Function's Releases, dependents and status right. It waits for no workflow, so Temporal may be down. */
export class Reconciler extends EventEmitter<ReconcilerEvents> {
  readonly #services: ReleaseServices;
  readonly #turns = new Lanes(1);
  /** By name, for Functions that have no status yet: the annotations that each was first seen with. */
  readonly #births = new Map<string, Record<string, string>>();

  constructor(services: ReleaseServices) {
    super();
    this.#services = services;
  }

  run(ref: Ref, news: News = {}): Promise<PassResult> {
    return this.#turns.run(keyOf(ref), async () => {
      for (let attempt = 1; ; attempt++) {
        try {
          return await this.#pass(ref, news);
        } catch (error) {
          if (attempt === CONFLICT_ATTEMPTS) throw error;
          tolerate(409)(error);
          await this.#services.cluster.readFunction(ref);
        }
      }
    });
  }

  async #pass(ref: Ref, news: News): Promise<PassResult> {
    const fn = this.#services.cluster.functions.get(ref);
    if (!fn || fn.status.observedGeneration >= 0) this.#births.delete(keyOf(ref));
    if (!fn) return {};
    if (fn.metadata.deletionTimestamp) {
      await finalize(this.#services, fn);
      const isHeldByOthers = fn.metadata.finalizers?.some((name) => name !== FINALIZER);
      if (isHeldByOthers) await this.#showOnly(ref, 'Deleting', 'Deleting', 'Being deleted');
      return {};
    }
    const wait = restoreWait(this.#services.cluster, fn);
    if (wait > 0) {
      await this.#showOnly(
        ref,
        'Pending',
        'Restoring',
        'This looks like a restore from backup, so it waits for its Releases',
      );
      return { againIn: wait };
    }
    for (const release of await this.#takeUp(fn)) if (!release.status.finishedAt) this.emit('release', release, true);
    return this.#reconcile(fn, news);
  }

  /** Takes up what an earlier version or a backup left. */
  async #takeUp(fn: FunctionResource): Promise<Release[]> {
    const { cluster, records, overviews } = this.#services;
    if (!isFormat1(fn)) return restoreReleases(cluster, records, fn);
    // Its old workflow must have stopped writing before the status is read.
    await overviews.takeOver(fn.metadata);
    const current = await cluster.readFunction(fn.metadata);
    return current && isFormat1(current) ? migrateFormat1(cluster, records, current) : [];
  }

  #handledSoFar(fn: FunctionResource): Record<string, string> {
    if (fn.status.observedGeneration >= 0) return { ...fn.status.handled };
    const atBirth = this.#births.get(keyOf(fn.metadata)) ?? annotationsAtBirth(fn);
    this.#births.set(keyOf(fn.metadata), atBirth);
    return { ...atBirth };
  }

  async #reconcile(start: FunctionResource, { head, moved, poll, polled, signal, traffic }: News): Promise<PassResult> {
    const services = this.#services;
    const commandsOf = (fn: FunctionResource): PendingCommand[] => pendingCommands(fn, this.#handledSoFar(fn), signal);
    const settled = await settle(services, start, { commandsOf, head, moved }, (release, created) =>
      this.emit('release', release, created),
    );
    if (!settled) return {};
    const { situation, answered } = settled;
    const { fn } = situation;
    const trouble = await services.repairs.run(fn.metadata);
    if (trouble && !(trouble.error instanceof ApplicationFailure || trouble.error instanceof KubeError))
      throw trouble.error;

    const schedules = services.schedules.reportFor(fn);
    const blocked = settled.blocked ?? (trouble && problemOf(trouble.error, 'RepairFailed')) ?? schedules?.problem;
    const queued = services.waits.of(keyOf(fn.metadata));
    const readiness = readinessOf(situation, { blocked, waiting: services.repairs.waiting(fn), queued });
    const mayWait =
      !schedules || (fn.status.observedGeneration < 0 && readiness.state === 'reconciling' && services.backlog.isLong);
    if (mayWait && answered.length === 0 && !poll && !polled) return { againIn: DEFERRED_MILLISECONDS };

    if (blocked && readiness.reason === blocked.reason && firstLine(blocked.message) !== fn.status.message)
      await services.events.record(fn, { type: 'Warning', ...blocked });
    await this.#writeStatus(fn, {
      ...functionStatusOf(situation, readiness, poll),
      ...schedules?.status,
      scheduleRuns: scheduleRunsOf(services.cluster, fn, services.schedules),
      traffic: traffic ?? fn.status.traffic,
      ...(await this.#accountFor(settled, polled)),
      lastCrash: await lastCrashOf(services, situation),
    });
    const ignored = answered.find(({ command }) => command === signal)?.ignored ?? settled.blocked?.message;
    const errorClass = trouble && !isTerminal(trouble.error) ? 'transient' : 'terminal';
    return { ignored, againIn: blocked && RETRY_MILLISECONDS[errorClass] };
  }

  /** Notes the commands that were answered, with an Event for each that was ignored. */
  async #accountFor({ situation: { fn, now }, answered }: Settled, polled?: string): Promise<Partial<FunctionStatus>> {
    const status = { handled: this.#handledSoFar(fn), ignored: fn.status.ignored };
    if (polled) status.handled.poll = polled;
    for (const { handled, ignored: message } of answered) {
      Object.assign(status.handled, handled);
      status.ignored = message ? { message, at: now } : undefined;
      if (message) await this.#services.events.record(fn, { type: 'Warning', reason: 'SignalIgnored', message });
    }
    return status;
  }

  /** Says why nothing else is happening. */
  async #showOnly(ref: Ref, phase: Phase, reason: string, message: string): Promise<void> {
    const situation = await observe(this.#services, ref);
    if (!situation) return;
    const { conditions, observedGeneration } = functionStatusOf(situation, {
      phase,
      state: 'reconciling',
      reason,
      message,
    });
    const { fn } = situation;
    await this.#writeStatus(fn, {
      ...fn.status,
      observedGeneration,
      phase,
      message,
      conditions,
      handled: this.#handledSoFar(fn),
    });
  }

  /** Writes the status if it differs, and only to the Function that it was worked out from. */
  async #writeStatus(fn: FunctionResource, wanted: FunctionStatus): Promise<void> {
    const { cluster, settings } = this.#services;
    const workflowId = functionWorkflowId(settings.cluster, fn.metadata);
    const status = { ...wanted, workflowId, workflowUrl: settings.temporalUiUrl && workflowUrl(settings, workflowId) };
    if (hashOf(status) === hashOf(fn.status)) return;
    const patch = [
      { op: 'add', path: '/metadata/resourceVersion', value: fn.metadata.resourceVersion },
      { op: 'add', path: '/status', value: { ...status, sequence: fn.status.sequence + 1 } },
    ];
    const written = await cluster.kube
      .patch<FunctionResource>(kinds.function, fn.metadata, patch, 'status')
      .catch(tolerate(404));
    if (!written) return;
    cluster.functions.remember(written);
    this.emit('status', written);
  }
}
