import type { Ref } from '../crds/metadata.ts';
import { createScheduledInvocation, scheduledRunPage, type ScheduledRun } from '../lib/invocation/scheduled.ts';
import type { Services } from './services.ts';

/** Makes the Invocation for one tick of a schedule. */
export async function runSchedule(
  services: Services,
  ref: Ref,
  schedule: string,
  tick: string,
): Promise<ScheduledRun & { page?: string }> {
  const run = await createScheduledInvocation(services, ref, schedule, tick);
  return {
    ...run,
    page: run.invocation && scheduledRunPage(services.settings, run.invocation, { observedGeneration: -1 }),
  };
}
