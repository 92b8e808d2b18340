import { crash } from '../../faults/faults.ts';
import { eventually, expect, test } from '../../support/index.ts';
import { startLoad } from '../../support/load.ts';
import { operatorIsReady } from '../../support/operator.ts';
import { canaryOf, patient, sleepAndWake, sleepy, untilRouted, untilWeight } from '../../support/routing.ts';
import { release } from '../../support/serving.ts';

test('no request is lost over 50 cycles of sleep and wake', async ({ ns }) => {
  await release(ns, patient('hi', sleepy('1s')));
  await untilRouted(ns, 'hi');
  const coldStarts = async () =>
    (await ns.list('Event')).filter(
      ({ reason, involvedObject }) => reason === 'Scheduled' && involvedObject.kind === 'Pod',
    ).length - 1;
  // A request that comes early enough keeps the pod, which is no cycle.
  while ((await coldStarts()) < 50) expect(await sleepAndWake(ns, 12, 'hi')).toEqual([]);
});

test('a good canary completes with no request lost, though the operator is killed at each step', async ({ ns }) => {
  const canary = canaryOf([
    [10, '3s'],
    [50, '3s'],
  ]);
  await release(ns, patient('one', {}, canary));
  await untilRouted(ns, 'one');
  await using load = await startLoad(ns, 'hello', { limit: 600_000 });
  await ns.applyFunction('hello', patient('two', {}, canary));
  for (const weight of [10, 50, 100]) {
    await untilWeight(ns, 2, weight);
    expect(await crash('operator')).not.toBe(false);
    await operatorIsReady();
  }
  expect((await ns.waitForPhase('hello', 'Ready')).status.serving).toBe(2);
  // After a restart, replaced pods stay for 65 s.
  await eventually(async () => expect(await ns.list('Deployment')).toHaveLength(1), { timeout: 120_000 });
  await load.untilAnswer('two');
  expect((await load.stop()).failures).toEqual([]);
});
