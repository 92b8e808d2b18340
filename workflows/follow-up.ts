import { CancellationScope } from '@temporalio/workflow';
import type { Subject } from '../lib/temporal/protocol.ts';
import { patient, quick } from './activities.ts';
import { causeOf, workflowFailure } from './errors.ts';

/** Sends one notice about a Release, or makes its SBOM. No release waits for it. */
export async function followUp(subject: Subject, name: string): Promise<string> {
  const finish = (failure?: string): Promise<void> =>
    CancellationScope.nonCancellable(() => quick('Note it in the Release').finishFollowUp(subject, name, failure));
  let result: string;
  try {
    result = await (name === 'sbom'
      ? patient('Attach an SBOM and provenance', 20).attest(subject)
      : patient('Send the notice').notify(subject, name));
  } catch (error) {
    const { reason, message } = causeOf(error);
    await finish(message);
    throw workflowFailure(reason, message);
  }
  await finish();
  return result;
}
