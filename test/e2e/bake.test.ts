import { eventually, expect, test } from '../support/index.ts';
import { startLoad } from '../support/load.ts';
import type { Namespace } from '../support/namespace.ts';
import { pageOf, SHORT_BAKE, untilPageSays, untilWorkflowIs } from '../support/releases.ts';
import { conditionOf, mortal, onlyDeployment, podNames, release, untilSays } from '../support/serving.ts';
import { saying } from '../support/serving.ts';

const die = (ns: Namespace) => expect(ns.call('hello', { path: '/die' })).rejects.toThrow();

test.concurrent('a release that dies after taking traffic gives it back, and stays out', async ({ ns }) => {
  await release(ns, mortal('good'));
  const pods = await podNames(ns);
  const { status } = await release(ns, mortal('bad'));
  expect(status).toMatchObject({ serving: 2, standby: 1 });
  expect((await ns.get('Release', 'hello-2')).status).toMatchObject({ phase: 'Running', step: 'bake' });
  await untilSays(ns, 'bad');
  await die(ns);

  const failed = await ns.waitForPhase('hello', 'Failed');
  expect(failed.status.serving).toBe(1);
  expect(conditionOf(failed, 'Stalled').message).toMatch(
    /^Release 2 failed at \w+: .*exits with code 7[^]*Error: out of luck/,
  );
  await untilSays(ns, 'good');
  expect(await ns.funcflow('logs', '--previous', 'hello')).toContain('out of luck');
  await untilWorkflowIs(`${status.workflowId}/release/2`, 'FAILED');
  await untilPageSays(
    `${status.workflowId}/release/2`,
    /sent traffic back to release 1; removed its pods.*Release 1 is serving/,
  );
  await eventually(async () => expect(await podNames(ns)).toEqual(pods));

  await ns.kubectl('scale', 'fn/hello', '--replicas=2');
  expect((await ns.waitFor('hello', (fn) => fn.status.readyReplicas === 2)).status.attempt.number).toBe(2);
});

test.concurrent('a release that loses its pods gives traffic back', async ({ ns }) => {
  await release(ns, saying('one'));
  const { status } = await release(ns, saying('two'));
  await ns.delete('Pod', (await ns.list('Pod', status.selector))[0]!.metadata.name);
  expect(conditionOf(await ns.waitForPhase('hello', 'Failed'), 'Stalled').reason).toBe('PodsLost');
  await untilSays(ns, 'one');
});

test.concurrent('a release that dies between its gate and its traffic loses no request', async ({ ns }) => {
  await release(ns, mortal('good'));
  await using load = await startLoad(ns, 'hello', { pause: 10 });
  const failed = await release(ns, mortal('bad', { invoke: { path: '/last-words' } }), 'Failed');
  expect(failed.status.attempt).toMatchObject({
    stage: 'promote',
    message: expect.stringContaining('exits with code 7'),
  });
  expect(await load.stop()).toMatchObject({ failures: [], answers: { keepAlive: ['good'], fresh: ['good'] } });
});

test.concurrent(
  'cancel and rollback during a bake go back to the pods that stand by, and its end retires them',
  async ({ ns }) => {
    const { workflowId } = (await release(ns, saying('one'))).status;
    const first = await podNames(ns);
    for (const [signal, phase] of [
      ['cancel', 'Cancelled'],
      ['rollback', 'RolledBack'],
    ]) {
      await release(ns, saying(`before ${signal}`));
      expect(await ns.funcflow(signal, 'hello')).toContain(`hello is ${phase}`);
      await untilSays(ns, 'one');
      await eventually(async () => expect(await podNames(ns)).toEqual(first));
    }
    await release(ns, saying('last', {}, SHORT_BAKE));
    await untilWorkflowIs(`${workflowId}/release/5`, 'COMPLETED');
    expect((await onlyDeployment(ns)).metadata.labels['funcflow.dev/release']).toBe('5');
    expect(await ns.kubectl('get', 'releases')).toMatch(
      /hello-2 +hello +2 +SpecChanged +Cancelled[^]*hello-5 +hello +5 +SpecChanged +Succeeded/,
    );
  },
);

test.concurrent(
  'a crash while serving leaves its count, cause, Event and log, and the advice works',
  async ({ ns }) => {
    const { workflowId } = (await release(ns, mortal('only'))).status;
    await untilSays(ns, 'only');
    await die(ns);
    const { status } = await ns.waitFor('hello', (fn) => fn.status.lastCrash && fn.status.phase === 'Failed');
    expect(status.restarts).toBeGreaterThan(0);
    expect(status.lastCrash.message).toMatch(/exits with code 7[^]*Error: out of luck/);
    expect((await ns.list('Event')).map(({ reason }) => reason)).toContain('Crashed');
    await eventually(async () => expect(await ns.funcflow('logs', '--previous', 'hello')).toContain('out of luck'));

    await untilPageSays(workflowId, 'send `rebuild`');
    expect(await pageOf(workflowId)).not.toContain('retry');
    expect(await ns.funcflow('rebuild', 'hello')).toContain('hello is Ready');
  },
);

test.concurrent('a crash at start keeps its cause above a long stack, and its log outlives the pod', async ({ ns }) => {
  const code = `console.log('first words'); Error.stackTraceLimit = 400;
    (function dive(depth) { if (depth === 0) throw new RangeError('the real cause'); dive(depth - 1); })(300);`;
  const failed = await release(ns, { source: { inline: { 'server.js': code } } }, 'Failed');
  expect(conditionOf(failed, 'Stalled').message).toContain('RangeError: the real cause');
  await eventually(async () => expect(await ns.list('Pod')).toEqual([]));
  expect(await ns.funcflow('logs', 'hello')).toMatch(/^first words\n[^]*the real cause[^]*at dive/);
});
