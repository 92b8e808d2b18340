import { CancellationScope, isCancellation, setCurrentDetails, sleep, workflowInfo } from '@temporalio/workflow';
import type { InvocationStatus } from '../crds/invocation.ts';
import { withConditions } from '../lib/invocation/status.ts';
import { verbatim } from '../lib/support/markdown.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import { once, quick } from './activities.ts';
import { causeOf, isStale, workflowFailure } from './errors.ts';
import { indexPhase } from './search.ts';

type Update = (change: Partial<InvocationStatus>) => Promise<void>;

/** Makes one durable call. It goes on from the resource's status, and leaves a finished Invocation alone. */
export async function invocationWorkflow(subject: Subject): Promise<InvocationStatus['phase']> {
  const found = await CancellationScope.nonCancellable(() => quick('Read the Invocation').loadInvocation(subject));
  if (!found || found.status.finishedAt) return found && resultOf(found.status);
  let status: InvocationStatus = {
    startedAt: new Date().toISOString(),
    ...found.status,
    workflowId: workflowInfo().workflowId,
  };

  const update: Update = (change) => {
    status = withConditions({ ...status, ...change }, new Date().toISOString());
    setCurrentDetails(`### ${status.phase}\n\nAttempts: ${status.attempts ?? 0}\n\n${verbatim(status.message ?? '')}`);
    indexPhase(status.phase);
    return CancellationScope.nonCancellable(() => quick(`Status: ${status.phase}`).writeInvocation(subject, status));
  };

  try {
    let { available } = found;
    while (!status.finishedAt) {
      if (!available) await update({ phase: 'Pending', message: 'Waiting for the Function to be available' });
      available = await attempt(subject, available, status.attempts ?? 0, found.retries, update);
    }
  } catch (error) {
    if (isCancellation(error)) await update({ phase: 'Cancelled', message: 'The workflow was cancelled' });
    if (!isStale(error)) throw error;
  }
  return resultOf(status);
}

/** Ends the workflow as the Invocation ended. */
function resultOf({ phase, message = '' }: InvocationStatus): InvocationStatus['phase'] {
  if (phase === 'Failed') throw workflowFailure('InvocationFailed', message);
  return phase;
}

/** The pause, in milliseconds, after the given number of failed attempts. */
function backoff(attempts: number): number {
  return Math.min(500 * 2 ** (attempts - 1), 20_000);
}

/** Makes the next attempt. Returns false when it found no pod to call, which does not count as one. */
async function attempt(
  subject: Subject,
  available: boolean,
  made: number,
  retries: number,
  update: Update,
): Promise<boolean> {
  const attempts = made + 1;
  try {
    if (!available) await once('Wait for the Function').awaitFunction(subject);
    await update({ phase: 'Running', attempts, message: `Attempt ${attempts}` });
    const result = await once(`Call the Function, attempt ${attempts}`).call(subject);
    if (!result) {
      await update({ attempts: made });
      return false;
    }
    const { answer, failure, retryable, retryAfter } = result;
    const again = retryable && attempts <= retries;
    const phase = !failure ? 'Succeeded' : again ? 'Running' : 'Failed';
    const noAnswer = {
      statusCode: undefined,
      contentType: undefined,
      body: undefined,
      bodyEncoding: undefined,
      bodyTruncated: undefined,
    };
    await update({ ...noAnswer, ...answer, phase, message: failure ?? `Answered ${answer?.statusCode}` });
    if (again)
      await sleep(retryAfter ?? backoff(attempts), { summary: retryAfter ? 'Honour Retry-After' : 'Back off' });
    return true;
  } catch (error) {
    if (isCancellation(error) || isStale(error)) throw error;
    // The function may or may not have seen this attempt. The idempotency key makes another one safe.
    const { message, terminal } = causeOf(error);
    await update({ ...(terminal && { phase: 'Failed' }), message });
    if (!terminal) await sleep(backoff(attempts), { summary: 'Back off' });
    return false;
  }
}
