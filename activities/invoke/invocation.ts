import { milliseconds } from '../../crds/duration.ts';
import type { InvocationResource, InvocationStatus } from '../../crds/invocation.ts';
import { kinds, type Ref } from '../../crds/kinds.ts';
import type { Cluster } from '../clients/cluster.ts';
import { requestInputs } from '../clients/inputs.ts';
import { isReady, podsOf } from '../deploy/health.ts';
import { worldOf } from '../deploy/world.ts';
import type { Services } from '../services.ts';
import { withHeartbeat } from '../step.ts';
import { lasting, stale } from '../support/faults.ts';
import { limits } from '../support/limits.ts';
import { toKnative, toPod } from './destination.ts';
import { headersOf, send, type CallResult, type Destination } from './request.ts';

type Subject = Ref & { uid: string };

async function read({ kube, invocations }: Cluster, subject: Subject): Promise<InvocationResource | undefined> {
  const live = await kube.get<InvocationResource>(kinds.invocation, subject);
  if (live?.metadata.uid !== subject.uid || live.metadata.deletionTimestamp) return undefined;
  invocations.remember(structuredClone(live));
  return live;
}

/** Asks the API server, not the store: a finished Invocation must never be called again. */
async function unfinished(cluster: Cluster, subject: Subject): Promise<InvocationResource> {
  const invocation = await read(cluster, subject);
  if (!invocation || invocation.status.finishedAt) throw stale();
  return invocation;
}

function functionRef({ metadata, spec }: InvocationResource): Ref {
  return { namespace: metadata.namespace, name: spec.function };
}

function reach(
  cluster: Cluster,
  invocation: InvocationResource,
): { destination: Destination; secrets: string[] } | undefined {
  const fn = cluster.functions.get(functionRef(invocation));
  const serving = fn && worldOf(cluster, fn)?.serving;
  if (!serving) return undefined;
  const destination =
    serving.record.target === 'knative'
      ? toKnative(fn, serving)
      : toPod(fn, serving, podsOf(cluster, fn, serving).filter(isReady));
  return destination && { destination, secrets: Object.keys(serving.record.config) };
}

/** Runs work that ends as soon as the Invocation is deleted. */
function whileItExists<T>(
  cluster: Cluster,
  subject: Subject,
  work: (invocation: InvocationResource, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return withHeartbeat(async (cancelled) => {
    const invocation = await unfinished(cluster, subject);
    const deleted = new AbortController();
    const stop = cluster.onChange(functionRef(invocation), () => {
      if (cluster.invocations.get(subject)?.metadata.uid !== subject.uid) deleted.abort(stale());
    });
    return work(invocation, AbortSignal.any([cancelled, deleted.signal])).finally(stop);
  });
}

export async function loadInvocation(
  { cluster }: Services,
  subject: Subject,
): Promise<{ status: InvocationStatus; retries: number; available: boolean } | undefined> {
  const invocation = await read(cluster, subject);
  return (
    invocation && {
      status: invocation.status,
      retries: invocation.spec.retries,
      available: Boolean(reach(cluster, invocation)),
    }
  );
}

/** Writes the status, unless the Invocation has finished. */
export async function writeInvocation(
  { cluster, meters }: Services,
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
      await unfinished(cluster, subject);
      throw error;
    });
  cluster.invocations.remember(written);
  if (status.finishedAt) meters.invocationEnded(status.phase ?? '');
}

/** Waits for a pod to call. An unfinished Invocation is itself what wakes a Function at zero replicas. */
export function awaitFunction({ cluster }: Services, subject: Subject): Promise<void> {
  return whileItExists(cluster, subject, async (invocation, signal) => {
    const { waitTimeout, function: name } = invocation.spec;
    const deadline = Date.now() + milliseconds(waitTimeout);
    await cluster.until(functionRef(invocation), signal, () => {
      const found = reach(cluster, invocation);
      if (found ?? Date.now() < deadline) return found;
      const state = cluster.functions.get(functionRef(invocation))?.status.message ?? 'it does not exist';
      throw lasting('FunctionUnavailable', `the Function "${name}" was not available within ${waitTimeout}: ${state}`);
    });
  });
}

/** Makes one attempt. `undefined` when there is no pod to call after all. */
export function call({ cluster, inputs }: Services, subject: Subject): Promise<CallResult | undefined> {
  return whileItExists(cluster, subject, async (invocation, signal) => {
    const found = reach(cluster, invocation);
    if (!found) return undefined;
    const { spec: request } = invocation;
    return send(found.destination, {
      request,
      headers: await headersOf(inputs, subject.namespace, request),
      idempotencyKey: subject.uid,
      mask: await inputs.mask(subject.namespace, [...found.secrets, ...requestInputs(request)]),
      keepBytes: limits.invocationAnswerKept,
      signal,
    });
  });
}
