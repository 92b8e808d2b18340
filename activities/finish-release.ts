import { progressOf } from '../lib/release/release-page.ts';
import { ended } from '../lib/release/steps.ts';
import type { Progress, Subject } from '../lib/temporal/protocol.ts';
import type { Services } from './services.ts';
import { readSubject } from './step.ts';

/** Closes a release that has been undone. Repair goes on with an undo that failed, so the next release need not wait. */
export async function finishRelease(services: Services, subject: Subject, undoError?: string): Promise<Progress> {
  const found = await readSubject(services, subject);
  const finished =
    found &&
    (await services.records.update(found.release, ({ status }) => {
      if (!status.outcome || status.finishedAt) return undefined;
      const message = [undoError, status.message].filter(Boolean).join('\n') || undefined;
      return { ...ended(status.outcome, new Date().toISOString()), message };
    }));
  return progressOf(services, finished);
}
