import { consistently, eventually, expect, Repo, test } from '../support/index.ts';
import { annotate, conditionOf, release, saying, serverOf, untilSays } from '../support/serving.ts';

test.concurrent('a rollback serves the earlier image and settings until the commit or spec changes', async ({ ns }) => {
  const files = (code: string) => ({ 'server.js': serverOf(`'${code} ' + process.env.SETTING`) });
  const repo = await Repo.create(files('one'));
  const spec = (value: string, replicas = 1) => ({
    source: { git: { url: repo.url, interval: '1s' } },
    deploy: { replicas, env: [{ name: 'SETTING', value }] },
  });
  const first = await release(ns, spec('old'));
  await ns.applyFunction('hello', { ...spec('old'), suspend: true });
  await ns.waitForPhase('hello', 'Suspended');
  await repo.commit(files('two'));
  await ns.applyFunction('hello', spec('new'));
  await ns.waitFor('hello', ({ status }) => status.commit === repo.head && status.phase === 'Ready');
  await untilSays(ns, 'two new');

  await ns.signal('hello', 'rollback');
  const { status } = await ns.waitForPhase('hello', 'RolledBack');
  expect(status).toMatchObject({ image: first.status.image, commit: first.status.commit });
  expect(status.attempt.stages.map(({ name }: any) => name)).toEqual(['deploy', 'promote']);
  await untilSays(ns, 'one old');

  // Neither polling nor scaling ends it.
  await release(ns, spec('new', 2), 'RolledBack');
  await consistently(async () => (await ns.get('Function', 'hello')).status.attempt.number === status.serving, {
    timeout: 3000,
  });

  await repo.commit(files('three'));
  await untilSays(ns, 'three new');
  await release(ns, spec('new'));

  await annotate(ns, 'rollback', 'first');
  await ns.waitForPhase('hello', 'RolledBack');
  await untilSays(ns, 'one old');
  await release(ns, spec('newer'));
  await untilSays(ns, 'three newer');
});

test.concurrent('rebuild releases again, once for each signal or new annotation value', async ({ ns }) => {
  await release(ns, saying('hi'));
  const served = (number: number) => ns.waitFor('hello', ({ status }) => status.serving === number);
  await ns.signal('hello', 'rebuild');
  const { attempt } = (await served(2)).status;
  expect(attempt).toMatchObject({ trigger: 'Rebuild', rebuild: true });
  expect(attempt.stages.map(({ name }: any) => name)).toEqual(['clone', 'build', 'push', 'deploy', 'promote']);

  await annotate(ns, 'rebuild', 'a');
  expect((await served(3)).status.attempt.trigger).toBe('Rebuild');
  const later = await release(ns, saying('hi', { timeout: '4m' }));
  expect(later.status.attempt.number).toBe(3);
});

test.concurrent('annotations cancel and retry a release, and one that makes no sense is reported', async ({ ns }) => {
  await ns.applyFunction('hello', saying('hi', { nodeSelector: { absent: 'true' } }));
  const waiting = await ns.waitFor('hello', (fn) => conditionOf(fn, 'Ready').reason === 'Unschedulable');
  expect(waiting.status.message).toContain('node affinity/selector');

  await annotate(ns, 'cancel', 'a');
  await ns.waitForPhase('hello', 'Cancelled');
  expect(await ns.list('Deployment')).toEqual([]);
  await annotate(ns, 'rollback', 'a');
  await eventually(async () => {
    const messages = (await ns.list('Event')).map(({ message }) => message);
    expect(messages).toContain('Ignored rollback: there is no earlier good release');
  });
  await annotate(ns, 'retry', 'a');
  await ns.waitFor('hello', ({ status }) => status.attempt.trigger === 'Retry' && status.phase === 'Deploying');
});

test.concurrent('suspend holds back releases and repair while the pods serve on', async ({ ns }) => {
  await release(ns, saying('one'));
  await release(ns, saying('two', {}, { suspend: true }), 'Suspended');
  await untilSays(ns, 'one');
  await ns.delete('Service', 'hello');
  await consistently(async () => {
    expect(await ns.find('Service', 'hello')).toBeUndefined();
    expect((await ns.get('Function', 'hello')).status.attempt.number).toBe(1);
  });

  await release(ns, saying('two'));
  await untilSays(ns, 'two');
});
