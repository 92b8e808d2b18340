// What a crowd of Functions costs while nothing about them changes.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import PQueue from 'p-queue';
import { request } from 'undici';
import type { KubeObject } from '../../support/api.ts';
import { eventually } from '../../support/eventually.ts';
import { env } from '../../support/sandbox.ts';
import { isBuilder } from '../builder.ts';
import { system } from '../funcflow.ts';
import type { Context } from '../group.ts';
import type { Workspace } from '../workspace.ts';

const WRITTEN_KINDS = ['Function', 'Release', 'Deployment', 'Service', 'EndpointSlice', 'ControllerRevision'];
/** Time for the last writes of a release to land, and for a new operator to look at every Function. */
const [SETTLE_SECONDS, AFTER_RESTART_SECONDS] = [10, 30];

async function operatorPod(): Promise<KubeObject> {
  const { matchLabels } = (await system.get('Deployment', 'funcflow')).spec.selector;
  const selector = Object.entries(matchLabels).map((pair) => pair.join('='));
  return (await system.list('Pod', selector.join()))[0]!;
}

/** The most resident memory that the operator's process reports, in MB, until the work ends. */
async function peakMemoryDuring(work: Promise<unknown>): Promise<number> {
  const ended = work.then(() => true);
  const readings: number[] = [];
  // Marks a failure as handled until the loop gets to it.
  ended.catch(() => {});
  const url = `http://${(await operatorPod()).status.podIP}:8081/metrics`;
  do {
    const metrics = await (await request(url)).body.text();
    readings.push(Number(/^process_resident_memory_bytes (\S+)/m.exec(metrics)?.[1]) / 1e6);
  } while (!(await Promise.race([ended, sleep(5000, false)])));
  return Math.max(...readings);
}

export async function resourceVersions({ ns }: Workspace): Promise<Map<string, string>> {
  const objects = (await Promise.all(WRITTEN_KINDS.map((kind) => ns.list(kind)))).flat();
  return new Map(objects.map(({ metadata }) => [metadata.uid, metadata.resourceVersion]));
}

async function historyLengths(crowd: Workspace): Promise<Map<string, number>> {
  const connection = await Connection.connect({ address: env.TEMPORAL_ADDRESS });
  const { workflow } = new Client({ connection });
  const describe = (fn: KubeObject) => async () => {
    const { runId, historyLength } = await workflow.getHandle(fn.status.workflowId).describe();
    return [runId, historyLength] as const;
  };
  const lengths = new PQueue({ concurrency: 8 }).addAll(crowd.all('Function').map(describe));
  return new Map(await lengths.finally(() => connection.close()));
}

/** Reports what changed in the crowd's objects and workflows during a period, which returns the peak memory. */
async function account({ report }: Context, crowd: Workspace, title: string, period: () => Promise<number>) {
  const snapshot = () => eventually(() => Promise.all([resourceVersions(crowd), historyLengths(crowd)]));
  const [versions, lengths] = await snapshot();
  const memory = await period();
  const [newVersions, newLengths] = await snapshot();

  const uids = new Set([...versions.keys(), ...newVersions.keys()]);
  const written = [...uids].filter((uid) => versions.get(uid) !== newVersions.get(uid)).length;
  const events = [...newLengths].reduce((sum, [run, length]) => sum + length - (lengths.get(run) ?? 0), 0);
  const none = { unit: 'count', target: { kind: 'atMost', value: 0 } } as const;
  report({ work: `${title}: builders`, samples: [crowd.all('Pod').filter(isBuilder).length], ...none });
  report({ work: `${title}: objects written`, samples: [written], ...none });
  report({ work: `${title}: new workflow events`, samples: [events], ...none });
  report({ work: `${title}: operator's memory`, unit: 'MB', samples: [memory], target: { kind: 'under', value: 300 } });
}

/** Lets the crowd rest. `meanwhile` runs in the second half, in another namespace. */
export async function rest(context: Context, crowd: Workspace, meanwhile: () => Promise<void>): Promise<void> {
  const { functions, restSeconds } = context.options;
  await sleep(Math.min(SETTLE_SECONDS, restSeconds) * 1000);
  await account(context, crowd, `${functions} at rest for ${restSeconds} s`, () =>
    peakMemoryDuring(Promise.all([sleep(restSeconds * 1000), sleep(restSeconds * 500).then(meanwhile)])),
  );
}

export function restart(context: Context, crowd: Workspace): Promise<void> {
  const { functions, restSeconds } = context.options;
  return account(context, crowd, `${functions} across an operator restart`, async () => {
    await system.kubectl('delete', 'pod', (await operatorPod()).metadata.name);
    await system.kubectl('rollout', 'status', 'deployment/funcflow', '--timeout=300s');
    return peakMemoryDuring(sleep(Math.min(AFTER_RESTART_SECONDS, restSeconds) * 1000));
  });
}
