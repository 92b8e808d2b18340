import { eventually, expect, test } from '../support/index.ts';
import { startLoad } from '../support/load.ts';
import { conditionOf, onlyDeployment, release, saying, untilSays } from '../support/serving.ts';

test.concurrent('ten releases and a rollback under load fail no request', async ({ ns }) => {
  const versions = Array.from({ length: 11 }, (_, index) => `v${index}`);
  await release(ns, saying('v0'));
  await using load = await startLoad(ns, 'hello');

  for (const version of versions.slice(1)) {
    await release(ns, saying(version, {}, { invoke: { expect: { bodyContains: version } } }));
    await untilSays(ns, version);
  }
  await load.untilAnswer('v10');
  await ns.signal('hello', 'rollback');
  const { status } = await ns.waitForPhase('hello', 'RolledBack');
  await load.untilAnswer('v9');
  // The load goes on until the last old pod has drained and gone.
  await eventually(async () => expect(await ns.list('Pod')).toHaveLength(1));

  const report = await load.stop();
  expect(report.failures).toEqual([]);
  expect(report.reusedConnections).toBeGreaterThan(0);
  expect(versions).toEqual(expect.arrayContaining([...report.answers.fresh, ...report.answers.keepAlive]));
  expect(status.releases.map(({ number }: any) => number)).toEqual([12, 11, 10, 9, 8, 7, 6, 5, 4, 3]);
  await eventually(async () => expect(await ns.list('Release')).toHaveLength(10));
});

test.concurrent('a release that is ready but fails its invoke answers no request', async ({ ns }) => {
  const gate = { invoke: { expect: { bodyContains: 'good' } } };
  const good = await release(ns, saying('good', {}, gate));
  await using load = await startLoad(ns, 'hello');

  const failed = await release(ns, saying('bad', {}, gate), 'Failed');
  expect(conditionOf(failed, 'Deployed').status).toBe('True');
  expect(conditionOf(failed, 'Stalled')).toMatchObject({ status: 'True', reason: 'InvokeFailed' });
  expect(conditionOf(failed, 'Available').status).toBe('True');
  expect(failed.status.image).toBe(good.status.image);
  expect((await onlyDeployment(ns)).metadata.labels['funcflow.dev/release']).toBe('1');
  await eventually(async () => expect(await ns.list('Pod')).toHaveLength(1));

  expect(await load.stop()).toMatchObject({ failures: [], answers: { keepAlive: ['good'], fresh: ['good'] } });
});
