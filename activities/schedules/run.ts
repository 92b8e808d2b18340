import type { InvocationResource } from '../../crds/invocation.ts';
import { kinds, type Ref } from '../../crds/kinds.ts';
import { labels } from '../../crds/names.ts';
import { tolerate } from '../clients/kube.ts';
import { ownedBy } from '../deploy/ownership.ts';
import type { Services } from '../services.ts';
import { hashOf } from '../support/hash.ts';
import { deleteSchedules } from './sync.ts';

/** Makes the Invocation for one tick, named after the tick so that it is made once. Returns what it did, for the UI. */
export async function runSchedule(services: Services, ref: Ref, scheduleName: string, tick: string): Promise<string> {
  const { cluster } = services;
  const fn = await cluster.readFunction(ref);
  const schedule = fn?.spec.schedules?.find(({ name }) => name === scheduleName);
  if (!fn || !schedule) {
    await deleteSchedules(services, ref, [scheduleName]);
    return 'Removed the schedule, which the spec no longer has';
  }
  if (fn.spec.suspend || fn.metadata.deletionTimestamp) return 'Skipped: the Function is suspended or being deleted';

  const { name: _name, cron: _cron, timeZone: _timeZone, historyLimit, ...request } = schedule;
  const earlier = cluster.invocations
    .of(ref)
    .filter(
      ({ metadata }) =>
        metadata.labels?.[labels.schedule] === scheduleName && metadata.ownerReferences?.[0]?.uid === fn.metadata.uid,
    )
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
  if (earlier.some(({ status }) => !status.finishedAt)) return 'Skipped: the last run has not finished';

  const name = `${ref.name}-${scheduleName}-${hashOf(tick).slice(0, 8)}`;
  const invocation = {
    metadata: ownedBy(fn, name, { [labels.schedule]: scheduleName }),
    spec: { ...request, function: ref.name, ttl: '0s' },
  };
  // A namespace that is being deleted answers 403.
  const created = await cluster.kube.create<InvocationResource>(kinds.invocation, invocation).catch(tolerate(403, 409));
  if (!created) return 'Skipped: the Invocation exists, or the namespace takes no more';
  cluster.invocations.remember(created);
  for (const { metadata } of earlier.slice(historyLimit - 1)) await cluster.kube.delete(kinds.invocation, metadata);
  return `Created the Invocation ${name}`;
}
