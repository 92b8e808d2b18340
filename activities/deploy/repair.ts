import { ApplicationFailure } from '@temporalio/common';
import type { Problem } from '../../crds/observation.ts';
import type { Subject } from '../../crds/protocol.ts';
import type { Services } from '../services.ts';
import { withHeartbeat } from '../step.ts';
import { messageOf } from '../support/faults.ts';
import { cut, masking } from '../support/text.ts';
import { converge, type Trouble } from './converge.ts';
import { fetchRecords, worldOf } from './world.ts';

async function convergeOnStatus({ cluster }: Services, subject: Subject): Promise<Trouble | undefined> {
  const fn = await cluster.functionFor(subject);
  if (!fn || fn.metadata.deletionTimestamp) return undefined;
  await fetchRecords(cluster, fn);
  const world = worldOf(cluster, fn);
  return world && converge(cluster, world);
}

/** Puts the dependents right. Returns what stands in the way, if that is not just the network. */
export async function repair(services: Services, subject: Subject): Promise<Problem | undefined> {
  const { error } = (await convergeOnStatus(services, subject)) ?? {};
  if (!error) return undefined;
  const reason = (error instanceof ApplicationFailure && error.type) || 'RepairFailed';
  return { reason, message: cut(masking([])(messageOf(error)), 1000) };
}

/** Undoes deploy and promote. The status no longer names a candidate, so this is a repair that must succeed. */
export function withdraw(services: Services, subject: Subject): Promise<void> {
  return withHeartbeat(async () => {
    const trouble = await convergeOnStatus(services, subject);
    if (trouble?.essential) throw trouble.error;
  });
}
