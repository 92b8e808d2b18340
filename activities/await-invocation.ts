import type { InvocationStatus } from '../crds/invocation.ts';
import type { Ref } from '../crds/metadata.ts';
import { readInvocation } from '../lib/invocation/invocation.ts';
import { scheduledRunPage } from '../lib/invocation/scheduled.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { Services } from './services.ts';

/** Waits for a scheduled run's Invocation to end. */
export function awaitInvocation(
  { cluster, settings }: Services,
  fn: Ref,
  subject: Subject,
): Promise<Pick<InvocationStatus, 'phase' | 'message'> & { page: string }> {
  return withHeartbeat(async (cancelled) => {
    await readInvocation(cluster, subject);
    await cluster.until(fn, cancelled, () => {
      const known = cluster.invocations.get(subject);
      return known?.metadata.uid !== subject.uid ? true : known.status.finishedAt;
    });
    const { status } = (await readInvocation(cluster, subject)) ?? {};
    return { phase: status?.phase, message: status?.message, page: scheduledRunPage(settings, subject, status) };
  });
}
