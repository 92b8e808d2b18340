import { calledFunction, reach, whileItExists } from '../lib/invocation/invocation.ts';
import { milliseconds } from '../lib/support/duration.ts';
import { terminal } from '../lib/support/errors.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { Services } from './services.ts';

/** Waits for a pod to call. An unfinished Invocation is itself what wakes a Function at zero replicas. */
export function awaitFunction({ cluster }: Services, subject: Subject): Promise<void> {
  return withHeartbeat((cancelled) =>
    whileItExists(cluster, subject, cancelled, async (invocation, signal) => {
      const { waitTimeout, function: name } = invocation.spec;
      const deadline = Date.now() + milliseconds(waitTimeout);
      await cluster.until(calledFunction(invocation), signal, () => {
        const found = reach(cluster, invocation);
        if (found ?? Date.now() < deadline) return found;
        const state = cluster.functions.get(calledFunction(invocation))?.status.message ?? 'it does not exist';
        throw terminal(
          'FunctionUnavailable',
          `the Function "${name}" was not available within ${waitTimeout}: ${state}`,
        );
      });
    }),
  );
}
