import { Context } from '@temporalio/activity';
import type { Ref } from '../crds/metadata.ts';
import type { Services } from './services.ts';

/** Has a new run of the Function's workflow start as soon as the calling one closes. If that fails, the sweep starts it. */
export function handOver({ overviews }: Services, ref: Ref): Promise<void> {
  overviews.followRun(ref, Context.current().info.workflowExecution?.runId ?? '').catch(() => undefined);
  return Promise.resolve();
}
