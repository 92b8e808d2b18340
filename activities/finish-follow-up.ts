import { isNotice } from '../lib/notice/follow-ups.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import type { Services } from './services.ts';
import { readSubject } from './step.ts';

/** Takes a follow-up off its Release's list. One that was given up leaves an Event. */
export async function finishFollowUp(
  services: Services,
  subject: Subject,
  followUp: string,
  failure?: string,
): Promise<void> {
  const { fn, release } = (await readSubject(services, subject)) ?? {};
  if (!fn || !release) return;
  const reason = isNotice(followUp) ? 'NoticeFailed' : 'SbomFailed';
  if (failure)
    await services.events.record(fn, {
      type: 'Warning',
      reason,
      message: `Release ${release.spec.number}, ${followUp}: ${failure}`,
    });
  await services.records.update(release, ({ status: { followUps } }) =>
    followUps?.includes(followUp) ? { followUps: followUps.filter((one) => one !== followUp) } : undefined,
  );
}
