import type { InvocationResource, InvocationStatus } from '../../crds/invocation.ts';
import type { Ref } from '../../crds/metadata.ts';
import { KubeError, tolerate } from '../kube/client.ts';
import { kinds } from '../kube/kinds.ts';
import { invocationWorkflowId, labels } from '../kube/names.ts';
import { isOwnedBy, ownedBy } from '../kube/ownership.ts';
import type { KubeServices } from '../kube/services.ts';
import { workflowLink } from '../release/release-page.ts';
import { terminal } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import { paragraphs, verbatim } from '../support/markdown.ts';
import type { Settings } from '../support/settings.ts';
import { cut } from '../support/text.ts';
import type { Subject } from '../temporal/protocol.ts';
import type { Schedules } from '../temporal/schedules.ts';

export interface ScheduledRun {
  /** What happened, for people. */
  summary: string;
  invocation?: Subject;
}

/** Makes the Invocation for one tick, named after the tick so that it is made once. */
export async function createScheduledInvocation(
  { cluster, events, schedules }: KubeServices & { schedules: Schedules },
  ref: Ref,
  scheduleName: string,
  tick: string,
): Promise<ScheduledRun> {
  const fn = await cluster.readFunction(ref);
  const schedule = fn?.spec.schedules?.find(({ name }) => name === scheduleName);
  if (!fn || !schedule) return { summary: 'Skipped: the spec no longer has this schedule' };
  if (fn.spec.suspend || fn.metadata.deletionTimestamp)
    return { summary: 'Skipped: the Function is suspended or being deleted' };

  const { name: _name, cron: _cron, timeZone: _timeZone, overlap: _overlap, historyLimit, ...request } = schedule;
  const own = { namespace: ref.namespace, name: `${ref.name}-${scheduleName}-${hashOf(tick).slice(0, 8)}` };
  const earlier = cluster.invocations
    .of(ref)
    .filter((one) => one.metadata.labels?.[labels.schedule] === scheduleName && isOwnedBy(one, fn))
    .filter(({ metadata }) => metadata.name !== own.name)
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
  if (earlier.some(({ status }) => !status.finishedAt)) return { summary: 'Skipped: the last run has not finished' };

  // First, so that a quota which has room for just `historyLimit` of them is enough.
  for (const { metadata } of earlier.slice(historyLimit - 1)) await cluster.kube.delete(kinds.invocation, metadata);
  const manifest = {
    metadata: ownedBy(fn, own.name, { [labels.schedule]: scheduleName }),
    spec: { ...request, function: ref.name, ttl: '0s' },
  };
  const created = await cluster.kube
    .create<InvocationResource>(kinds.invocation, manifest)
    .catch(async (error: unknown) => {
      if (!(error instanceof KubeError) || error.code !== 403) return tolerate(409)(error);
      const message = `The schedule "${scheduleName}" could not run: ${error.message}`;
      await events.record(fn, { type: 'Warning', reason: 'ScheduledRunRefused', message });
      schedules.noteRefusal(ref, scheduleName);
      throw terminal('Refused', message);
    });
  const invocation = created ?? (await cluster.kube.get<InvocationResource>(kinds.invocation, own));
  if (!invocation) return { summary: 'Skipped: its Invocation was deleted' };
  cluster.invocations.remember(invocation);
  return { summary: `Created the Invocation ${own.name}`, invocation: { ...own, uid: invocation.metadata.uid } };
}

/** How a scheduled run's Invocation stands, as its page shows it. */
export function scheduledRunPage(settings: Settings, ref: Ref, status: InvocationStatus | undefined): string {
  const link = workflowLink(settings, `the Invocation ${ref.name}`, invocationWorkflowId(settings.cluster, ref));
  return paragraphs(
    `### ${status ? (status.phase ?? 'Pending') : 'Deleted'}`,
    status?.message && verbatim(status.message),
    status?.body && !status.bodyEncoding && verbatim(cut(status.body, 1000)),
    `The call and its whole answer are in ${link}.`,
  );
}
