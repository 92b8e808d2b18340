import type { InvocationResource } from '../../crds/invocation.ts';
import type { Ref } from '../../crds/metadata.ts';
import type { Cluster } from '../kube/cluster.ts';
import { kinds } from '../kube/kinds.ts';
import { labels } from '../kube/names.ts';
import { servingStateOf } from '../release/serving-state.ts';
import type { Destination } from '../serving/request.ts';
import { targetOf } from '../serving/target.ts';
import { terminal } from '../support/errors.ts';
import { STALE, type Subject } from '../temporal/protocol.ts';

export function stale(): Error {
  return terminal(STALE, 'the resource has moved on without this workflow run');
}

export async function readInvocation(
  { kube, invocations }: Cluster,
  subject: Subject,
): Promise<InvocationResource | undefined> {
  const live = await kube.get<InvocationResource>(kinds.invocation, subject);
  if (live?.metadata.uid !== subject.uid || live.metadata.deletionTimestamp) return undefined;
  invocations.remember(structuredClone(live));
  return live;
}

/** Asks the API server, not the store: a finished Invocation must never be called again. */
export async function readUnfinished(cluster: Cluster, subject: Subject): Promise<InvocationResource> {
  const invocation = await readInvocation(cluster, subject);
  if (!invocation || invocation.status.finishedAt) throw stale();
  return invocation;
}

export function calledFunction({ metadata, spec }: InvocationResource): Ref {
  return { namespace: metadata.namespace, name: spec.function };
}

/** Where the call would go now, and the Secrets that the answer could show. */
export function reach(
  cluster: Cluster,
  invocation: InvocationResource,
): { destination: Destination; secrets: string[] } | undefined {
  const fn = cluster.functions.get(calledFunction(invocation));
  const serving = fn && servingStateOf(cluster, fn).serving;
  if (!serving) return undefined;
  const destination = targetOf(serving).destination(cluster, fn, serving);
  return destination && { destination, secrets: Object.keys(serving.release.status.config ?? {}) };
}

/** Runs work that ends as soon as the Invocation is deleted. */
export async function whileItExists<T>(
  cluster: Cluster,
  subject: Subject,
  cancelled: AbortSignal,
  work: (invocation: InvocationResource, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const invocation = await readUnfinished(cluster, subject);
  const deleted = new AbortController();
  const stop = cluster.onChange(calledFunction(invocation), () => {
    if (cluster.invocations.get(subject)?.metadata.uid !== subject.uid) deleted.abort(stale());
  });
  return work(invocation, AbortSignal.any([cancelled, deleted.signal])).finally(stop);
}

/** True for a scheduled run that must not start again while the function is still at work on it. */
export function runsAlone(cluster: Cluster, invocation: InvocationResource): boolean {
  const name = invocation.metadata.labels?.[labels.schedule];
  const schedule = cluster.functions.get(calledFunction(invocation))?.spec.schedules?.find((one) => one.name === name);
  return schedule !== undefined && !schedule.overlap;
}
