import {
  isGrpcServiceError,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type ScheduleOptions,
} from '@temporalio/client';
import type { FunctionResource, Schedule } from '../../crds/function.ts';
import type { Ref } from '../../crds/kinds.ts';
import { scheduleId } from '../../crds/names.ts';
import type { Problem } from '../../crds/observation.ts';
import type { Subject } from '../../crds/protocol.ts';
import type { Services } from '../services.ts';
import { hashOf } from '../support/hash.ts';

const INVALID_ARGUMENT = 3;

export async function deleteSchedules({ temporal, settings }: Services, ref: Ref, names: string[]): Promise<void> {
  for (const name of names) {
    await temporal.schedule
      .getHandle(scheduleId(settings.cluster, ref, name))
      .delete()
      .catch((error: unknown) => {
        if (!(error instanceof ScheduleNotFoundError)) throw error;
      });
  }
}

async function upsert(
  { temporal, settings }: Services,
  fn: FunctionResource,
  { name, cron, timeZone }: Schedule,
): Promise<void> {
  const ref = { namespace: fn.metadata.namespace, name: fn.metadata.name };
  const id = scheduleId(settings.cluster, ref, name);
  // Temporal rewrites a cron line into calendars, so the note is what shows whether the schedule is current.
  const note = `Managed by Funcflow (${hashOf([cron, timeZone]).slice(0, 8)})`;
  const options = {
    spec: { cronExpressions: [cron.trim()], timezone: timeZone },
    action: {
      type: 'startWorkflow',
      workflowType: 'scheduledRun',
      workflowId: id,
      taskQueue: settings.taskQueue,
      args: [ref, name],
    },
    policies: { catchupWindow: '10 minutes' },
    state: { paused: fn.spec.suspend, note },
  } satisfies Omit<ScheduleOptions, 'scheduleId'>;
  try {
    await temporal.schedule.create({ scheduleId: id, ...options });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    const handle = temporal.schedule.getHandle(id);
    const { state } = await handle.describe();
    if (state.note !== note || state.paused !== fn.spec.suspend) await handle.update(() => options);
  }
}

/** Makes Temporal's schedules match the spec. One that Temporal refuses is reported, and stops none of the others. */
export async function syncSchedules(
  services: Services,
  subject: Subject,
  existing: string[],
): Promise<{ names: string[]; problem?: Problem }> {
  const fn = await services.cluster.functionFor(subject);
  const names: string[] = [];
  let problem: Problem | undefined;
  for (const schedule of fn?.spec.schedules ?? []) {
    try {
      if (fn) await upsert(services, fn, schedule);
      names.push(schedule.name);
    } catch (error) {
      const { cause } = error as Error;
      const refusal =
        isGrpcServiceError(cause) && Number(cause.code) === INVALID_ARGUMENT
          ? cause.details
          : error instanceof TypeError && error.message;
      if (!refusal) throw error;
      problem ??= {
        reason: 'InvalidSchedule',
        message: `The schedule "${schedule.name}" is not valid; mend its cron or timeZone: ${refusal}`,
      };
    }
  }
  await deleteSchedules(
    services,
    subject,
    existing.filter((name) => !names.includes(name)),
  );
  return { names, problem };
}
