import { reach, runsAlone, whileItExists } from '../lib/invocation/invocation.ts';
import { requestInputs } from '../lib/kube/inputs.ts';
import { headersOf, send, type CallResult } from '../lib/serving/request.ts';
import { limits } from '../lib/support/limits.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { Services } from './services.ts';

/** Makes one attempt at an Invocation. `undefined` when there is no pod to call after all. */
export function call({ cluster, inputs }: Services, subject: Subject): Promise<CallResult | undefined> {
  return withHeartbeat((cancelled) =>
    whileItExists(cluster, subject, cancelled, async (invocation, signal) => {
      const found = reach(cluster, invocation);
      if (!found) return undefined;
      const { spec: request } = invocation;
      return send(found.destination, {
        request,
        headers: await headersOf(inputs, subject.namespace, request),
        idempotencyKey: subject.uid,
        mask: await inputs.mask(subject.namespace, [...found.secrets, ...requestInputs(request)]),
        keepBytes: limits.invocationAnswerKept,
        waitsOut: runsAlone(cluster, invocation),
        signal,
      });
    }),
  );
}
