import { reach, runsAlone, whileItExists } from '../lib/invocation/invocation.ts';
import { requestInputs } from '../lib/kube/inputs.ts';
import { headersOf, send, type CallResult } from '../lib/serving/request.ts';
import { limits } from '../lib/support/limits.ts';
import { parseTraceparent } from '../lib/support/tracing.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { Services } from './services.ts';

/** Makes one attempt at an Invocation. `undefined` when there is no pod to call after all. */
export function call({ cluster, inputs, tracing }: Services, subject: Subject): Promise<CallResult | undefined> {
  return withHeartbeat((cancelled) =>
    whileItExists(cluster, subject, cancelled, async (invocation, signal) => {
      const found = reach(cluster, invocation);
      if (!found) return undefined;
      const { spec: request } = invocation;
      const headers = await headersOf(inputs, subject.namespace, request);
      const span = tracing.begin('call', parseTraceparent(headers.traceparent));
      const result = await send(found.destination, {
        request,
        headers: { ...headers, ...(span && { traceparent: span.traceparent }) },
        idempotencyKey: subject.uid,
        mask: await inputs.mask(subject.namespace, [...found.secrets, ...requestInputs(request)]),
        keepBytes: limits.invocationAnswerKept,
        waitsOut: runsAlone(cluster, invocation),
        signal,
      });
      const attributes = {
        'k8s.namespace.name': subject.namespace,
        'faas.name': request.function,
        'faas.invocation_id': subject.name,
      };
      span?.end({ attributes, error: result.failure });
      return result;
    }),
  );
}
