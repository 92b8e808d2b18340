import { Context } from '@temporalio/activity';
import type { Ref } from '../crds/metadata.ts';
import type { Signal } from '../lib/temporal/protocol.ts';
import { signalsBeforeReset } from '../lib/temporal/resets.ts';
import type { Services } from './services.ts';

/** Hands a person's signal to the decision. Returns why it was ignored, if it was. */
export async function submitSignal(
  { cluster, workflows, reconciler }: Services,
  fn: Ref,
  { name, argument, count, isCancellation }: Signal,
  release?: number,
): Promise<string | undefined> {
  const { workflowId = '', runId } = Context.current().info.workflowExecution ?? {};
  const history = isCancellation
    ? undefined
    : await workflows.withOpen(workflowId, (handle) => handle.fetchHistory(), runId);
  if (history && count <= signalsBeforeReset(history)) return undefined;
  await cluster.readFunction(fn);
  const id = isCancellation ? `${runId}-cancel/1` : `${runId}/${count}`;
  return (await reconciler.run(fn, { signal: { name, argument, release, id } })).ignored;
}
