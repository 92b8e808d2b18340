import type { FunctionResource } from '../../../crds/function.ts';
import type { ReleaseSummary } from '../../../crds/status.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { findCondition } from '../../../lib/kube/objects.ts';
import { firstLine } from '../../../lib/support/text.ts';
import { connect, getFunction, type Cluster } from '../cluster.ts';
import { describeDetected } from '../detected.ts';
import type { ClusterOptions, OutputOptions } from '../options.ts';
import { age, asList, elapsed, paint, printData, table } from '../output.ts';

interface StatusOptions extends ClusterOptions, OutputOptions {
  allNamespaces?: boolean;
  selector?: string;
  bases?: boolean;
}

export async function status(name: string | undefined, options: StatusOptions): Promise<void> {
  if (name && (options.allNamespaces ?? options.selector))
    throw new Error('-A and -l list Functions; leave the name out');
  const cluster = connect(options);
  if (name === undefined) return list(cluster, options);
  const fn = await getFunction(cluster, name);
  if (options.output) return printData(fn, options.output);
  console.log(table(facts(fn)));
  for (const rows of [trafficRows(fn), scheduleRows(fn)]) if (rows.length > 1) console.log(`\n${table(rows)}`);
  if (fn.status.detected) console.log(`\n${describeDetected(fn.status.detected)}`);
  if (fn.status.attempt) console.log(`\n${describeRelease(fn.status.attempt)}`);
}

async function list({ kube, namespace }: Cluster, options: StatusOptions): Promise<void> {
  const { output, allNamespaces, selector = '', bases } = options;
  const functions = await kube.list<FunctionResource>(kinds.function, allNamespaces ? undefined : namespace, {
    labelSelector: selector,
  });
  if (output) return printData(asList(functions), output);
  if (functions.length === 0)
    return console.error(`No Functions${allNamespaces ? '' : ` in namespace "${namespace}"`}.`);
  const rows = functions.map(({ metadata, status }) => [
    metadata.namespace,
    metadata.name,
    paint(status.phase ?? 'Pending'),
    `${status.readyReplicas ?? 0}/${status.replicas ?? 0}`,
    status.shortCommit ?? '',
    (bases ? status.baseImage : status.url) ?? '',
    age(metadata.creationTimestamp),
  ]);
  const header = ['NAMESPACE', 'NAME', 'PHASE', 'PODS', 'COMMIT', bases ? 'BASE' : 'URL', 'AGE'];
  console.log(table([header, ...rows].map((row) => row.slice(allNamespaces ? 0 : 1))));
}

function facts({ metadata, spec, status }: FunctionResource): string[][] {
  const isSeen = status.observedGeneration === metadata.generation;
  const following = findCondition({ status }, 'Following');
  const pods = `${status.readyReplicas ?? 0} of ${status.replicas ?? 0} pods ready`;
  return Object.entries({
    Function: `${metadata.namespace}/${metadata.name}`,
    Phase: paint(status.phase ?? 'Pending'),
    Message: isSeen ? firstLine(status.message) : 'The operator has not seen the newest spec yet',
    Serving: status.serving && spec.deploy.enabled ? `release ${status.serving}, ${pods}` : undefined,
    Standby: status.standby && `release ${status.standby}, until ${status.attempt?.bakeUntil ?? 'the bake ends'}`,
    Pinned: status.pinned && `release ${status.pinned}; funcflow unpin ${metadata.name} ends that`,
    Crashes:
      status.lastCrash &&
      `${status.restarts ?? 0}, the last at ${status.lastCrash.at}: ${firstLine(status.lastCrash.message)}`,
    Polling: following?.status === 'False' ? firstLine(following.message) : undefined,
    URL: status.url,
    Route: status.externalUrl,
    Commit: status.commit,
    Image: status.image,
    Base: status.baseImage,
    Workflow: status.workflowId,
  }).flatMap(([label, value]) => (value ? [[`${label}:`, value]] : []));
}

function trafficRows({ status }: FunctionResource): string[][] {
  const within = (milliseconds: number | undefined): string => (milliseconds ? `≤ ${milliseconds} ms` : 'over 1 min');
  const rows = (status.traffic ?? []).map((one) => [
    ...[one.release, one.requests, one.errors].map(String),
    within(one.medianMilliseconds),
    within(one.p95Milliseconds),
    String(one.coldStarts),
  ]);
  return [['RELEASE', 'REQUESTS', 'ERRORS', 'MEDIAN', '95%', 'COLD STARTS'], ...rows];
}

function scheduleRows({ status }: FunctionResource): string[][] {
  const rows = (status.scheduleRuns ?? []).map(({ name, next = '', lastPhase, lastFinishedAt }) => [
    name,
    lastPhase && lastFinishedAt ? `${paint(lastPhase)} ${age(lastFinishedAt)} ago` : 'none yet',
    status.pausedSchedules?.includes(name) ? 'paused' : next,
  ]);
  return [['SCHEDULE', 'LAST RUN', 'NEXT RUN'], ...rows];
}

function describeRelease(release: ReleaseSummary): string {
  const { number, trigger, startedAt, finishedAt, stages, stage, outcome, attempts = 1, message } = release;
  const total = Date.parse(finishedAt ?? new Date().toISOString()) - Date.parse(startedAt);
  const rows = stages.map(({ name, milliseconds }) => [`  ${name}`, paint('done'), elapsed(milliseconds)]);
  if (stage && outcome !== 'Succeeded' && !stages.some(({ name }) => name === stage)) {
    const rest = total - stages.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
    const tries = attempts > 1 ? `, attempt ${attempts}` : '';
    rows.push([`  ${stage}`, paint(outcome?.toLowerCase() ?? 'running'), elapsed(rest) + tries]);
  }
  const heading = `Release ${number} (${trigger}), started ${age(startedAt)} ago: ${paint(outcome ?? 'Running')}, ${elapsed(total)}`;
  return [heading, table(rows), message && `\n${message}`].filter(Boolean).join('\n');
}
