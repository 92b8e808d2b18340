import { deliver } from '../lib/notice/deliver.ts';
import { eventIn, noticeName } from '../lib/notice/follow-ups.ts';
import { noticeOf } from '../lib/notice/notice.ts';
import { isCommitStatus, receiverId, receiversOf, secretOf } from '../lib/notice/receivers.ts';
import { requestFor } from '../lib/notice/requests.ts';
import { noticeEventOf } from '../lib/release/follow-ups.ts';
import { releasesOf } from '../lib/release/serving-state.ts';
import { isTerminal, problemOf, terminal, transient } from '../lib/support/errors.ts';
import { Lanes } from '../lib/support/lanes.ts';
import { masking } from '../lib/support/text.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { Services } from './services.ts';
import { readSubject } from './step.ts';

/** A commit shows the last status that it was sent, so those of one Function must not overtake each other. */
const turns = new Lanes(1);

/** Makes one attempt at a notice. Returns what became of it. */
export function notify(services: Services, subject: Subject, followUp: string): Promise<string> {
  const { cluster, settings, registry } = services;
  return withHeartbeat(async () => {
    const { fn, release } = (await readSubject(services, subject)) ?? {};
    const event = eventIn(followUp);
    const receiver = fn && event && receiversOf(settings, fn).find((one) => noticeName(event, one) === followUp);
    if (!receiver || !release?.status.followUps?.includes(followUp)) return 'No longer wanted';
    const secret = await secretOf(services, subject.namespace, receiver);
    return turns.run(`${fn.metadata.uid} ${receiverId(receiver)}`, async () => {
      const newest = releasesOf(cluster, fn).find(({ status }) => status.commit === release.status.commit) ?? release;
      const isOutdated = newest.spec.number !== release.spec.number || noticeEventOf(newest.status) !== event;
      if (isOutdated && isCommitStatus(receiver)) return 'The commit has a newer status';
      const request = requestFor(receiver, secret, noticeOf(settings, release, event));
      if (!request) return 'The repository is on another host';
      await deliver(request, registry.transport.dispatcherFor(request.url, false)).catch((error: unknown) => {
        const { reason, message } = problemOf(error, 'ReceiverUnavailable');
        const masked = masking([...Object.values(secret), request.url.pathname])(message);
        const { nextRetryDelay } = error as { nextRetryDelay?: number };
        throw isTerminal(error) ? terminal(reason, masked) : transient(reason, masked, nextRetryDelay ?? undefined);
      });
      return `Sent to ${request.url.host}`;
    });
  });
}
