import type { InvocationResource, InvocationStatus } from '../crds/invocation.ts';
import { readUnfinished } from '../lib/invocation/invocation.ts';
import { kinds } from '../lib/kube/kinds.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import type { Services } from './services.ts';

/** Writes the status, unless the Invocation has finished. */
export async function writeInvocation(
  { cluster, metrics }: Services,
  subject: Subject,
  status: InvocationStatus,
): Promise<void> {
  const patch = [
    { op: 'test', path: '/metadata/uid', value: subject.uid },
    { op: 'test', path: '/status/finishedAt', value: null },
    { op: 'add', path: '/status', value: status },
  ];
  const written = await cluster.kube
    .patch<InvocationResource>(kinds.invocation, subject, patch, 'status')
    .catch(async (error: unknown) => {
      await readUnfinished(cluster, subject);
      throw error;
    });
  cluster.invocations.remember(written);
  if (status.finishedAt) metrics.invocationEnded(status.phase ?? '');
}
