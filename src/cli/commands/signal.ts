import { randomUUID } from 'node:crypto';
import type { FunctionResource } from '../../../crds/function.ts';
import type { KubeObject } from '../../../crds/metadata.ts';
import { tolerate } from '../../../lib/kube/client.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { commandAnnotation, type CommandName } from '../../../lib/release/situation.ts';
import { changes, connect, getFunction, mergePatch, type Cluster } from '../cluster.ts';
import type { ClusterOptions, OutputOptions, WaitOptions } from '../options.ts';
import { printData } from '../output.ts';
import { conclude, follow, holds } from '../progress.ts';

type Refusal = KubeObject & { message: string };

/** How long a running operator may take to answer a signal. */
const ANSWER_TIMEOUT = 60_000;

const SUCCEEDED: Record<CommandName, (fn: FunctionResource) => boolean> = {
  retry: (fn) => holds(fn, 'Ready') || fn.status.phase === 'RolledBack',
  rebuild: (fn) => holds(fn, 'Ready'),
  cancel: (fn) => fn.status.attempt?.outcome === 'Cancelled',
  approve: (fn) => holds(fn, 'Ready'),
  rollback: (fn) => fn.status.phase === 'RolledBack',
  pin: (fn) => fn.status.phase === 'RolledBack',
  unpin: (fn) => holds(fn, 'Ready'),
};

/** Sends a signal by its annotation, so that the user needs no way to reach Temporal. */
export async function send(
  command: CommandName,
  name: string,
  options: ClusterOptions & OutputOptions & WaitOptions & { to?: number },
): Promise<void> {
  const signal = options.to === undefined ? command : 'pin';
  const cluster = connect(options);
  const started = Date.now();
  const fn = await signalAndAwaitAnswer(cluster, signal, name, options);
  if (!options.wait)
    return options.output ? printData(fn, options.output) : console.log(`${name}: ${command} accepted`);
  const settled = await follow(cluster, fn, options.timeout && Math.max(1, started + options.timeout - Date.now()));
  await conclude(settled, SUCCEEDED[signal](settled), options);
}

/** Fails if the operator ignores it. */
export async function signalAndAwaitAnswer(
  cluster: Cluster,
  signal: CommandName,
  name: string,
  options: { to?: number; timeout?: number },
): Promise<FunctionResource> {
  const before = await getFunction(cluster, name);
  const known = new Set((await refusals(cluster, before)).map(({ metadata }) => metadata.resourceVersion));
  const fn = await annotate(cluster, before, signal, options);
  const refusal = (await refusals(cluster, fn)).find(
    ({ metadata, message }) => !known.has(metadata.resourceVersion) && message.includes(signal),
  );
  if (refusal) throw new Error(refusal.message);
  return fn;
}

/** Returns the Function once its status accounts for the signal. */
async function annotate(
  cluster: Cluster,
  target: FunctionResource,
  signal: CommandName,
  { to, timeout = ANSWER_TIMEOUT }: { to?: number; timeout?: number },
) {
  const unique = `${new Date().toISOString()}-${randomUUID().slice(0, 8)}`;
  const annotation = commandAnnotation(signal);
  const value = to === undefined ? unique : `${to}/${unique}`;
  let fn = await mergePatch(cluster, target, { metadata: { annotations: { [annotation]: value } } });
  for await (fn of changes(cluster.kube, kinds.function, fn, timeout)) {
    // Someone else's newer value stands in for ours.
    if (fn.status.handled?.[signal] === fn.metadata.annotations?.[annotation]) break;
  }
  return fn;
}

/** A user who may not read Events is judged by the Function's state alone. */
async function refusals({ kube, namespace }: Cluster, { metadata }: FunctionResource): Promise<Refusal[]> {
  const fieldSelector = `involvedObject.uid=${metadata.uid},reason=SignalIgnored`;
  return (await kube.list<Refusal>(kinds.event, namespace, { fieldSelector }).catch(tolerate(403))) ?? [];
}
