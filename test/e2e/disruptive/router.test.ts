import { onTestFinished } from 'vitest';
import { eventually, expect, system, test } from '../../support/index.ts';
import { startLoad } from '../../support/load.ts';
import { operatorIsReady } from '../../support/operator.ts';
import { patient, routerPods, sleepy, untilAsleep, untilRouted } from '../../support/routing.ts';
import { release } from '../../support/serving.ts';

test('with the operator and Temporal down, a function wakes and the routers are replaced with no request lost', async ({
  ns,
}) => {
  await release(ns, patient('hi', sleepy('1s')));
  await untilRouted(ns, 'hi');
  await untilAsleep(ns);
  onTestFinished(async () => {
    await system.kubectl('scale', 'deployment/funcflow', '--replicas=1');
    await operatorIsReady();
  }, 200_000);
  await system.kubectl('scale', 'deployment/funcflow', '--replicas=0');
  await eventually(async () => expect(await system.list('Pod', 'app.kubernetes.io/name=funcflow')).toEqual([]));
  expect((await ns.call('hello', { timeout: 60_000 })).body).toBe('hi');

  await using load = await startLoad(ns, 'hello');
  const long = ns.call('hello', { path: '/?wait=18000', timeout: 60_000 });
  const before = (await routerPods()).map(({ metadata }) => metadata.uid);
  await system.kubectl('rollout', 'restart', 'deployment/funcflow-router');
  await eventually(async () => (await routerPods()).every(({ metadata }) => !before.includes(metadata.uid)), {
    timeout: 120_000,
  });
  expect((await long).body).toBe('hi');
  expect((await load.stop()).failures).toEqual([]);
});
