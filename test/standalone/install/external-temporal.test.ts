import { afterAll, beforeAll } from 'vitest';
import { packagePath } from '../../../src/bootstrap/package.ts';
import { eventually, expect, Namespace, run, sandbox, system, test } from '../../support/index.ts';
import { OPERATORS, operatorsReady, podRuns, releaseAndCall } from '../../support/install/functions.ts';
import { startHostedTemporal } from '../../support/install/hosted-temporal.ts';
import { saying } from '../../support/install/servers.ts';
import { killAll, processesOf } from '../../support/operator.ts';

// Each install lives in the one namespace that it watches, with Roles only, and nobody names the clusters.
let east: Namespace, west: Namespace, hosting: Namespace;
let temporal: Awaited<ReturnType<typeof startHostedTemporal>>;

async function install(ns: Namespace, replicas: number) {
  const values = { replicas, watchNamespaces: [ns.name], crds: { install: false }, temporal: await temporal.admit(ns) };
  const flags = [`--namespace=${ns.name}`, `--values=${sandbox.valuesFile}`, '--values=-'];
  await run(['helm', 'install', 'funcflow', packagePath('deploy/chart'), ...flags], { input: JSON.stringify(values) });
  await operatorsReady(ns, replicas);
}

beforeAll(async () => {
  // The sandbox's own operator watches every namespace.
  await system.kubectl('scale', 'deployment/funcflow', '--replicas=0');
  [east, west, hosting] = await Promise.all([Namespace.create(), Namespace.create(), Namespace.create()]);
  temporal = await startHostedTemporal(hosting);
  await Promise.all([install(east, 2), install(west, 1)]);
  await eventually(async () => (await system.list('Pod', OPERATORS)).length === 0);
});

afterAll(async () => {
  await Promise.all([east, west].map((ns) => ns?.delete('Deployment', 'funcflow')));
  await Promise.all([east, west, hosting].map((ns) => ns?.remove()));
  await system.patch('Deployment', 'funcflow', { spec: { replicas: 1 } });
  await operatorsReady(system, 1);
});

test('two installs that share a Temporal namespace keep their ids and their queues apart', async () => {
  const functions = await Promise.all([east, west].map((ns) => releaseAndCall(ns, 'hello')));
  const clusters = functions.map(({ status }) => status.workflowId.split('/')[0]);
  expect(clusters[0]).not.toBe(clusters[1]);

  for (const [index, ns] of [east, west].entries()) {
    expect((await ns.get('Namespace', ns.name)).metadata.uid.startsWith(clusters[index])).toBe(true);
    const queue = await temporal.cli('task-queue', 'describe', `--task-queue=funcflow-${clusters[index]}`);
    const pollers = new Set(queue.pollers.map(({ identity }: { identity: string }) => identity.split('@').at(-1)));
    expect(pollers).toEqual(new Set((await ns.list('Pod', OPERATORS)).map(({ metadata }) => metadata.name)));
  }
});

test('two replicas release every Function while one is killed, and the other install notices nothing', async () => {
  const westBefore = { fn: await west.get('Function', 'hello'), pods: await podRuns(west, '') };
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const victim = (await east.list('Pod', OPERATORS))[0]!;
  const processes = await processesOf('operator', victim);
  const phases = () => Promise.all(names.map(async (name) => (await east.get('Function', name)).status.phase));

  await Promise.all(names.map((name) => east.applyFunction(name, saying(name))));
  await eventually(async () => (await phases()).includes('Deploying'), { interval: 20 });
  // Deleting its pod would let it shut down in good order.
  killAll(processes);
  expect(await phases()).not.toEqual(names.map(() => 'Ready'));

  for (const name of names) {
    const { status } = await east.waitForPhase(name, 'Ready');
    expect(status).toMatchObject({ serving: 1, invoke: { body: name } });
  }
  const killed = (await east.get('Pod', victim.metadata.name)).status.containerStatuses[0];
  expect((killed.state.terminated ?? killed.lastState.terminated).exitCode).toBe(137);
  expect({ fn: await west.get('Function', 'hello'), pods: await podRuns(west, '') }).toEqual(westBefore);
});
