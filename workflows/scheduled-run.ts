import { workflowInfo } from '@temporalio/workflow';
import type { Ref } from '../crds/kinds.ts';
import { quick } from './activities.ts';

/** One tick of a schedule. It only makes an Invocation, whose own workflow makes the call. */
export function scheduledRun(ref: Ref, schedule: string): Promise<string> {
  return quick(`Create the Invocation for ${schedule}`).runSchedule(ref, schedule, workflowInfo().workflowId);
}
