import type { InvocationStatus } from '../crds/invocation.ts';
import { reach, readInvocation } from '../lib/invocation/invocation.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import type { Services } from './services.ts';

/** Gives a new run of an Invocation's workflow its state. */
export async function loadInvocation(
  { cluster }: Services,
  subject: Subject,
): Promise<{ status: InvocationStatus; retries: number; available: boolean } | undefined> {
  const invocation = await readInvocation(cluster, subject);
  return (
    invocation && {
      status: invocation.status,
      retries: invocation.spec.retries,
      available: Boolean(reach(cluster, invocation)),
    }
  );
}
