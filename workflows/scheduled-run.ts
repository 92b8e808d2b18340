import { setCurrentDetails, workflowInfo } from '@temporalio/workflow';
import type { Ref } from '../crds/metadata.ts';
import { quick, retried } from './activities.ts';
import { workflowFailure } from './errors.ts';

/** One tick of a schedule. It makes an Invocation, whose own workflow makes the call, and ends as that does. */
export async function scheduledRun(ref: Ref, schedule: string): Promise<string> {
  const run = await quick(`Create the Invocation for ${schedule}`).runSchedule(
    ref,
    schedule,
    workflowInfo().workflowId,
  );
  if (!run.invocation) return run.summary;
  setCurrentDetails(run.page ?? '');
  const {
    phase = 'Deleted',
    message = '',
    page,
  } = await retried('Wait for the answer').awaitInvocation(ref, run.invocation);
  setCurrentDetails(page);
  const summary = `The Invocation ${run.invocation.name} is ${phase}: ${message}`;
  if (phase !== 'Succeeded') throw workflowFailure(phase, summary);
  return summary;
}
