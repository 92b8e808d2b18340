import { Context } from '@temporalio/activity';
import type { Services } from './services.ts';

/** Asks Temporal to cancel the calling workflow, which may end as Canceled only after such a request. */
export async function requestCancellation({ workflows }: Services): Promise<void> {
  const { workflowId = '', runId } = Context.current().info.workflowExecution ?? {};
  await workflows.withOpen(workflowId, (handle) => handle.cancel(), runId);
}
