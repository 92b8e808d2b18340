// Tries an install as a function would meet it.
import { randomUUID } from 'node:crypto';
import type { FunctionResource } from '../../../crds/function.ts';
import { pathOf, tolerate } from '../../../lib/kube/client.ts';
import { GROUP, kinds } from '../../../lib/kube/kinds.ts';
import { findCondition, type Pod } from '../../../lib/kube/objects.ts';
import { isOver, isReady, podProblem } from '../../../lib/kube/pods.ts';
import { changes, CLI_MANAGER, connect, type Cluster } from '../cluster.ts';
import type { ClusterOptions } from '../options.ts';
import { paint } from '../output.ts';
import { holds, isSettled } from '../progress.ts';

interface DoctorOptions extends ClusterOptions {
  operatorNamespace: string;
}

/** Always the same, so that a registry needs only one repository for it. */
const NAME = 'funcflow-doctor';
const LABEL = `${GROUP}/doctor`;
const PATIENCE_MILLISECONDS = 10 * 60_000;
/** A fault that has lasted this many attempts is reported, though the operator would go on. */
const ATTEMPTS = 4;

const PROGRAMS = {
  funcflow: 'The operator, its storage and Temporal are ready',
  'funcflow-router': 'A router is ready',
};
const STEPS: Record<string, string> = {
  clone: 'Temporal runs a release',
  build: 'The base images can be read, a builder starts, and exec reaches it',
  push: 'The registry takes an image',
  deploy: 'A node pulls that image and starts it',
  invoke: 'The operator can call its pod',
  promote: 'Its Service gets the pod',
};

function report(check: string, outcome: 'done' | 'failed' | 'skipped'): void {
  console.log(`${paint(outcome)}${' '.repeat(9 - outcome.length)}${check}`);
}

function adviceFor(pod: Pod | undefined, namespace: string): string {
  if (!pod)
    return `it has no pod in namespace "${namespace}"; pass --operator-namespace, or see kubectl -n ${namespace} get events`;
  const { message = 'its pod is not ready' } = podProblem(pod) ?? {};
  return /PersistentVolumeClaim/i.test(message)
    ? `${message}; set the chart's temporal.embedded.persistence.storageClassName to a class that exists`
    : `${message}; see kubectl -n ${namespace} logs ${pod.metadata.name} --all-containers`;
}

async function checkPrograms({ kube }: Cluster, namespace: string): Promise<void> {
  for (const [name, check] of Object.entries(PROGRAMS)) {
    const labelSelector = `app.kubernetes.io/name=${name}`;
    const pods = await kube.list<Pod>(kinds.pod, namespace, { labelSelector }).catch(tolerate(403));
    const live = pods?.filter((pod) => !isOver(pod));
    if (!live) report(`${check}: you may not list pods in namespace "${namespace}"`, 'skipped');
    else if (live.some(isReady)) report(check, 'done');
    else {
      report(check, 'failed');
      throw new Error(adviceFor(live[0], namespace));
    }
  }
}

/** New each time, so that no cache can answer for a step. It needs no package registry. */
function specFor(word: string): object {
  const inline = {
    'package.json': JSON.stringify({ scripts: { build: `echo ${word} >built.txt` } }),
    'server.js': `const built = require('node:fs').readFileSync('built.txt');
require('node:http').createServer((_, response) => response.end(built)).listen(process.env.PORT);`,
  };
  return { source: { inline }, invoke: { expect: { bodyContains: word } }, rollout: { bake: '0s' } };
}

async function followSteps({ kube }: Cluster, start: FunctionResource): Promise<void> {
  let reported = 0;
  for await (const fn of changes(kube, kinds.function, start, PATIENCE_MILLISECONDS)) {
    const { attempt } = fn.status;
    if (!attempt || attempt.number === start.status.attempt?.number) continue;
    for (const { name } of attempt.stages.slice(reported)) report(STEPS[name] ?? name, 'done');
    reported = attempt.stages.length;
    if (isSettled(fn) && holds(fn, 'Ready')) return;
    if (!isSettled(fn) && (attempt.attempts ?? 0) < ATTEMPTS) continue;
    report(STEPS[attempt.stage ?? ''] ?? 'The release ends well', 'failed');
    throw new Error(findCondition(fn, 'Ready')?.message);
  }
}

export async function doctor(options: DoctorOptions): Promise<void> {
  const cluster = connect(options);
  const { kube, namespace } = cluster;
  const ref = { namespace, name: NAME };
  await kube.call(pathOf(kinds.function, { namespace }), { query: { limit: '1' } });
  report('The Function resource is installed', 'done');
  await checkPrograms(cluster, options.operatorNamespace);

  const existing = await kube.get(kinds.function, ref);
  if (existing && !existing.metadata.labels?.[LABEL])
    throw new Error(`namespace "${namespace}" has a Function "${NAME}" of its own; choose another with --namespace`);
  const manifest = { metadata: { ...ref, labels: { [LABEL]: 'true' } }, spec: specFor(randomUUID()) };
  const applied = await kube.apply<FunctionResource>(kinds.function, manifest, CLI_MANAGER);
  await followSteps(cluster, applied).finally(() => kube.delete(kinds.function, applied.metadata));
}
