import { consistently, eventually, expect, test } from '../support/index.ts';
import { startLoad } from '../support/load.ts';
import { untilPageSays, untilWorkflowIs } from '../support/releases.ts';
import { canaryOf, patient, untilRouted, untilWeight } from '../support/routing.ts';
import { annotate, conditionOf, onlyDeployment, release, untilSays } from '../support/serving.ts';

test.concurrent('a canary that answers 500 is withdrawn by itself, and a good one loses no request', async ({ ns }) => {
  const canary = canaryOf([[10, '10m']], { minRequests: 10 });
  await release(ns, patient('one', {}, canary));
  await untilRouted(ns, 'one');
  await ns.applyFunction('hello', patient('bad', {}, canary, 500));
  await untilWeight(ns, 2, 10);
  let [sent, failed, enough] = [0, 0, 0];
  const calling = (async () => {
    for (; !enough || Date.now() - enough < 3000; sent++) {
      if ((await ns.call('hello')).status === 500 && ++failed === 10) enough = Date.now();
      expect(failed).toBeLessThanOrEqual((sent + 1) / 10);
    }
  })();
  const fn = await ns.waitForPhase('hello', 'Failed');
  expect(Date.now() - enough).toBeLessThan(10_000);
  await calling;
  expect(conditionOf(fn, 'Stalled')).toMatchObject({
    reason: 'CanaryErrors',
    message: expect.stringMatching(/\d+ of the canary's \d+ requests failed/),
  });
  await untilWorkflowIs((await ns.get('Release', 'hello-2')).status.workflowId, 'FAILED');
  await onlyDeployment(ns);

  await using load = await startLoad(ns, 'hello');
  const { status } = await release(
    ns,
    patient(
      'good',
      {},
      canaryOf(
        [
          [20, '1s'],
          [50, '1s'],
        ],
        { minRequests: 10 },
      ),
    ),
  );
  await load.untilAnswer('good');
  await onlyDeployment(ns);
  expect(status.attempt.plan).toContain('canary');
  expect(await load.stop()).toMatchObject({ failures: [], answers: { keepAlive: ['one', 'good'] } });
});

test.concurrent(
  'a canary with too few requests waits and says so; approve goes on, and cancel withdraws',
  async ({ ns }) => {
    const canary = canaryOf([
      [50, '0s'],
      [90, '1h'],
    ]);
    await release(ns, patient('one', {}, canary));
    await untilRouted(ns, 'one');
    await ns.applyFunction('hello', patient('two', {}, canary));
    const { status } = await ns.waitFor('hello', (fn) => conditionOf(fn, 'Ready').reason === 'TooFewRequests');
    expect([status.phase, status.serving]).toEqual(['Canary', 1]);
    await annotate(ns, 'approve', '1');
    await untilWeight(ns, 2, 90);
    await untilSays(ns, 'two');
    await ns.funcflow('cancel', 'hello');
    await eventually(
      () =>
        consistently(async () => expect((await ns.call('hello')).body).toBe('one'), { timeout: 1000, interval: 20 }),
      { timeout: 5000 },
    );
  },
);

test.concurrent('a slow canary is withdrawn', async ({ ns }) => {
  const canary = canaryOf([[50, '10m']], { minRequests: 3, maxLatency: '100ms' });
  await release(ns, patient('one', {}, canary));
  await using load = await startLoad(ns, 'hello', { path: '/?wait=200' });
  expect(conditionOf(await release(ns, patient('two', {}, canary), 'Failed'), 'Stalled').reason).toBe('CanaryLatency');
  expect((await load.stop()).failures).toEqual([]);
});

test.concurrent('with manual approval, a verified release waits without traffic', async ({ ns }) => {
  await release(ns, patient('one'));
  await release(ns, patient('two', {}, { rollout: { approval: 'Manual' } }), 'AwaitingApproval');
  await untilPageSays((await ns.get('Release', 'hello-2')).status.workflowId, 'waits for approve');
  await untilSays(ns, 'one');
  expect(await ns.funcflow('approve', 'hello')).toContain('is Ready');
  await untilSays(ns, 'two');
});

test.concurrent('a canary on Knative is refused', async ({ ns }) => {
  const spec = patient('one', { target: 'knative' }, canaryOf([[10, '1m']]));
  await expect(ns.applyFunction('hello', spec)).rejects.toThrow(/remove rollout\.canary, or set deploy\.target/);
});
