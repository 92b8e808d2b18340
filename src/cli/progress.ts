import type { FunctionResource } from '../../crds/function.ts';
import type { ReleaseSummary } from '../../crds/status.ts';
import { isTrue } from '../../lib/kube/conditions.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { firstLine } from '../../lib/support/text.ts';
import { changes, type Cluster } from './cluster.ts';
import type { OutputOptions } from './options.ts';
import { elapsed, paint, printData } from './output.ts';

export function holds({ status }: FunctionResource, type: string): boolean {
  return isTrue(status.conditions, type);
}

export function isSettled(fn: FunctionResource): boolean {
  return fn.status.observedGeneration === fn.metadata.generation && !holds(fn, 'Reconciling');
}

/** Prints each step of the release under way on standard error, and returns the Function once it has settled. */
export async function follow(
  { kube }: Cluster,
  start: FunctionResource,
  timeout?: number,
  isDone = isSettled,
): Promise<FunctionResource> {
  const earlier = start.status.attempt?.finishedAt ? start.status.attempt.number : undefined;
  const printed = new Set<string>();
  let fn = start;
  for await (fn of changes(kube, kinds.function, start, timeout)) {
    const { attempt } = fn.status;
    for (const line of attempt && attempt.number !== earlier ? progressLines(attempt) : []) {
      if (!printed.has(`${attempt?.number} ${line}`)) console.error(line);
      printed.add(`${attempt?.number} ${line}`);
    }
    if (isDone(fn)) break;
  }
  return fn;
}

function progressLines({ number, trigger, stages, stage, attempts, message, outcome }: ReleaseSummary): string[] {
  const line = (name: string, state: string, detail = '') =>
    `  ${name.padEnd(8)} ${paint(state, process.stderr)} ${detail}`.trimEnd();
  const lines = [
    `Release ${number} (${trigger})`,
    ...stages.map(({ name, milliseconds }) => line(name, 'done', `in ${elapsed(milliseconds)}`)),
  ];
  if (!stage || outcome === 'Succeeded') return lines;
  if (outcome) return [...lines, line(stage, outcome.toLowerCase())];
  if (stages.some(({ name }) => name === stage)) return lines;
  return [
    ...lines,
    message ? line(stage, 'waiting', `(attempt ${attempts ?? 1}): ${firstLine(message)}`) : line(stage, 'running'),
  ];
}

/** Prints how a settled Function stands, and fails unless that is what was asked for. */
export async function conclude(fn: FunctionResource, succeeded: boolean, { output }: OutputOptions): Promise<void> {
  const { phase = 'Pending', conditions, url, externalUrl, image } = fn.status;
  // Unlike `status.message`, this has the last lines of the log that shows the fault.
  const message = conditions?.find(({ type }) => type === 'Ready')?.message;
  if (output) await printData(fn, output);
  if (!succeeded) throw new Error(`${fn.metadata.name} is ${phase}: ${message}`);
  const place = phase === 'Cancelled' ? undefined : (externalUrl ?? url ?? image);
  if (!output) console.log(`${fn.metadata.name} is ${paint(phase)}${place ? `: ${place}` : ''}`);
}
