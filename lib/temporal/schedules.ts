import { EventEmitter } from 'node:events';
import {
  isGrpcServiceError,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type Client,
  type ScheduleOptions,
} from '@temporalio/client';
import type { FunctionResource, Schedule } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import type { FunctionStatus } from '../../crds/status.ts';
import { tolerate } from '../kube/client.ts';
import { keyOf, refOf, scheduleId } from '../kube/names.ts';
import type { KubeServices } from '../kube/services.ts';
import type { Problem } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import { KeyedQueue } from '../support/keyed-queue.ts';
import { WORKFLOW_TYPES } from './protocol.ts';
import type { Workflows } from './workflows.ts';

const INVALID_ARGUMENT = 3;
/** Whoever pauses a schedule in Temporal replaces its note, which is what tells that pause from `spec.suspend`. */
const OUR_NOTE = 'Managed by Funcflow';

export interface ScheduleReport {
  status: Pick<FunctionStatus, 'schedules' | 'pausedSchedules'>;
  problem?: Problem;
}

function wantedOf({ metadata, spec }: FunctionResource): string {
  return hashOf([
    metadata.uid,
    spec.suspend,
    spec.schedules?.map(({ name, cron, timeZone }) => [name, cron, timeZone]),
  ]);
}

function refusalOf(error: unknown): string | undefined {
  const { cause } = error as Error;
  if (isGrpcServiceError(cause) && Number(cause.code) === INVALID_ARGUMENT) return cause.message;
  return error instanceof TypeError ? error.message : undefined;
}

/** Keeps Temporal's schedules as the specs say. It works in the background, so that nothing else waits for Temporal. */
export class Schedules extends EventEmitter<{ synced: [fn: Ref] }> {
  readonly #temporal: Client;
  readonly #workflows: Workflows;
  readonly #services: KubeServices;
  readonly #queue: KeyedQueue;
  /** By Function: what was last synced. A failed sync leaves a report that changes nothing. */
  readonly #reports = new Map<string, { wanted: string; report: ScheduleReport }>();
  /** By Function: what Temporal last listed. */
  #listed = new Map<string, { names: string[]; hash: string; next: Record<string, string | undefined> }>();
  /** By Function, then by schedule: when the cluster last refused a run, which leaves no Invocation to say so. */
  readonly #refusals = new Map<string, Map<string, string>>();

  constructor(temporal: Client, workflows: Workflows, services: KubeServices) {
    super();
    this.#temporal = temporal;
    this.#workflows = workflows;
    this.#services = services;
    this.#queue = new KeyedQueue(
      4,
      (key) => this.#sync(refOf(key)),
      (key) => this.#noteFailure(refOf(key)),
    );
  }

  /** How the Function's schedules stand. `undefined` until that is known, which `synced` then announces. */
  reportFor(fn: FunctionResource): ScheduleReport | undefined {
    if (!fn.spec.schedules?.length && !fn.status.schedules) return { status: {} };
    const known = this.#reports.get(keyOf(fn.metadata));
    if (known?.wanted === wantedOf(fn)) return known.report;
    this.#queue.add(keyOf(fn.metadata));
    return undefined;
  }

  /** `undefined` until Temporal has listed the schedule. One that is paused has no `next`. */
  nextRun({ metadata }: FunctionResource, schedule: string): { next?: string } | undefined {
    const listed = this.#listed.get(keyOf(metadata));
    return listed?.names.includes(schedule) ? { next: listed.next[schedule] } : undefined;
  }

  noteRefusal(fn: Ref, schedule: string): void {
    this.#refusals.set(keyOf(fn), new Map(this.#refusals.get(keyOf(fn))).set(schedule, new Date().toISOString()));
    this.emit('synced', fn);
  }

  refusedAt({ metadata }: FunctionResource, schedule: string): string | undefined {
    return this.#refusals.get(keyOf(metadata))?.get(schedule);
  }

  async removeAll({ metadata, spec, status }: FunctionResource): Promise<void> {
    this.#refusals.delete(keyOf(metadata));
    this.#reports.delete(keyOf(metadata));
    await this.#remove(metadata, [...(status.schedules ?? []), ...(spec.schedules ?? []).map(({ name }) => name)]);
  }

  /** Finds the schedules that someone has deleted, paused or edited in Temporal, and those that nothing wants. */
  async sweep(): Promise<void> {
    const { cluster, settings } = this.#services;
    const all = await this.#workflows.call(() => Array.fromAsync(this.#temporal.schedule.list()));
    const ours = all.flatMap(({ scheduleId: id, spec, state, info }) => {
      const [clusterName, namespace = '', name = '', marker, schedule = ''] = id.split('/');
      const isOurs = clusterName === settings.cluster && marker === 'schedule';
      return isOurs
        ? { key: keyOf({ namespace, name }), schedule, spec, paused: state.paused, next: info.nextActionTimes[0] }
        : [];
    });
    const before = this.#listed;
    this.#listed = new Map();
    for (const [key, found] of Map.groupBy(ours, ({ key }) => key)) {
      const sorted = found.toSorted((a, b) => a.schedule.localeCompare(b.schedule));
      const next = Object.fromEntries(
        sorted.map((one) => [one.schedule, one.paused ? undefined : one.next?.toISOString()]),
      );
      const hash = hashOf(sorted.map((one) => ({ ...one, next: undefined })));
      this.#listed.set(key, { names: sorted.map(({ schedule }) => schedule), hash, next });
      if (hashOf(next) !== hashOf(before.get(key)?.next)) this.emit('synced', refOf(key));
    }
    for (const key of new Set([...this.#listed.keys(), ...this.#reports.keys()])) {
      const expected = cluster.functions.get(refOf(key)) ? this.#reports.get(key)?.report.status.schedules : undefined;
      const listed = this.#listed.get(key);
      const differs = listed?.names.join() !== expected?.toSorted((a, b) => a.localeCompare(b)).join();
      if (differs || listed?.hash !== before.get(key)?.hash) this.#queue.add(key);
    }
  }

  async #sync(ref: Ref): Promise<void> {
    // The store may lag, and must not be the reason that a schedule is deleted.
    const live = await this.#services.cluster.readFunction(ref).catch(tolerate(403));
    const fn = live?.metadata.deletionTimestamp ? undefined : live;
    const { names, paused, problem } = await this.#upsertAll(fn);
    const key = keyOf(ref);
    const earlier = [
      fn?.status.schedules,
      this.#reports.get(key)?.report.status.schedules,
      this.#listed.get(key)?.names,
    ];
    await this.#remove(
      ref,
      earlier.flatMap((list) => list ?? []).filter((name) => !names.includes(name)),
    );
    if (!fn) return void this.#reports.delete(key);
    const status = {
      schedules: names.length > 0 ? names : undefined,
      pausedSchedules: paused.length > 0 ? paused : undefined,
    };
    this.#reports.set(key, { wanted: wantedOf(fn), report: { status, problem } });
    this.emit('synced', ref);
  }

  #noteFailure(ref: Ref): void {
    const fn = this.#services.cluster.functions.get(ref);
    if (!fn || this.#reports.get(keyOf(ref))?.wanted === wantedOf(fn)) return;
    this.#reports.set(keyOf(ref), { wanted: wantedOf(fn), report: { status: {} } });
    this.emit('synced', ref);
  }

  /** A schedule that Temporal refuses is reported, and stops none of the others. */
  async #upsertAll(
    fn: FunctionResource | undefined,
  ): Promise<{ names: string[]; paused: string[]; problem?: Problem }> {
    const names: string[] = [];
    const paused: string[] = [];
    let problem: Problem | undefined;
    for (const schedule of fn?.spec.schedules ?? []) {
      try {
        if (fn && (await this.#workflows.call(() => this.#upsert(fn, schedule)))) paused.push(schedule.name);
        names.push(schedule.name);
      } catch (error) {
        const refusal = refusalOf(error);
        if (!refusal) throw error;
        const message = `The schedule "${schedule.name}" is not valid; fix its cron or timeZone: ${refusal}`;
        problem ??= { reason: 'InvalidSchedule', message };
      }
    }
    return { names, paused, problem };
  }

  /** Returns whether someone has paused the schedule in Temporal. */
  async #upsert({ metadata, spec, status }: FunctionResource, { name, cron, timeZone }: Schedule): Promise<boolean> {
    const { cluster, taskQueue } = this.#services.settings;
    const ref = { namespace: metadata.namespace, name: metadata.name };
    const id = scheduleId(cluster, ref, name);
    const options = (pauseNote: string | undefined) =>
      ({
        spec: { cronExpressions: [cron.trim()], timezone: timeZone },
        action: {
          type: 'startWorkflow',
          workflowType: WORKFLOW_TYPES.scheduledRun,
          workflowId: id,
          taskQueue,
          args: [ref, name],
          staticSummary: `Scheduled run ${name} of ${keyOf(ref)}`,
        },
        policies: { catchupWindow: '10 minutes' },
        state: { paused: spec.suspend || pauseNote !== undefined, note: pauseNote ?? OUR_NOTE },
      }) satisfies Omit<ScheduleOptions, 'scheduleId'>;
    // The status keeps a pause through the loss of the schedule.
    let pauseNote = status.pausedSchedules?.includes(name) ? 'Paused in Temporal' : undefined;
    try {
      await this.#temporal.schedule.create({ scheduleId: id, ...options(pauseNote) });
    } catch (error) {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
      await this.#temporal.schedule.getHandle(id).update(({ state }) => {
        pauseNote = state.paused && !state.note?.startsWith(OUR_NOTE) ? (state.note ?? '') : undefined;
        return options(pauseNote);
      });
    }
    return pauseNote !== undefined;
  }

  async #remove(ref: Ref, names: string[]): Promise<void> {
    for (const name of new Set(names)) {
      const handle = this.#temporal.schedule.getHandle(scheduleId(this.#services.settings.cluster, ref, name));
      await this.#workflows
        .call(() => handle.delete())
        .catch((error: unknown) => {
          if (!(error instanceof ScheduleNotFoundError)) throw error;
        });
    }
  }
}
