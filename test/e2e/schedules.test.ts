import { consistently, eventually, expect, run, temporal, test } from '../support/index.ts';
import { callsTo, witness } from '../support/witness.ts';

test('a schedule fires, follows an edit, pauses on suspend and goes with its Function', async ({ ns }) => {
  const tick = { name: 'tick', cron: '@every 1s', path: '/tick', historyLimit: 2 };
  const morning = { name: 'morning', cron: '0 6 * * *', timeZone: 'Asia/Tokyo' };
  await ns.applyFunction('hello', witness({}, { schedules: [{ ...tick, cron: '@yearly' }, morning] }));
  const { status } = await ns.waitForPhase('hello', 'Ready');
  const id = (name: string) => `${status.workflowId}/schedule/${name}`;
  const describe = async (name: string) =>
    JSON.parse(await temporal('schedule', 'describe', '-s', id(name), '-o', 'json'));
  const isGone = async (name: string) =>
    /not found/i.test(`${(await run(['temporal', 'schedule', 'describe', '-s', id(name)], { reject: false })).stderr}`);
  const runs = () => ns.list('Invocation', 'funcflow.dev/schedule=tick');

  expect((await describe('morning')).info.futureActionTimes[0]).toMatch(/T21:00:00/);

  await ns.applyFunction('hello', witness({}, { schedules: [tick] }));
  await eventually(async () => (await callsTo(ns, 'hello', '/tick')).length >= 5);
  expect(await isGone('morning')).toBe(true);

  await ns.applyFunction('hello', witness({}, { schedules: [{ ...tick, path: '/tock' }] }));
  await eventually(async () => (await callsTo(ns, 'hello', '/tock')).length >= 1);

  await ns.patch('Function', 'hello', { spec: { suspend: true } });
  expect((await ns.waitForPhase('hello', 'Suspended')).status.serving).toBe(status.serving);
  await eventually(async () => (await describe('tick')).schedule.state.paused === true);
  await eventually(async () => (await runs()).every((invocation) => invocation.status.finishedAt));
  const made = (await callsTo(ns, 'hello', '/tock')).length;
  await consistently(async () => (await callsTo(ns, 'hello', '/tock')).length === made, { timeout: 2500 });
  await eventually(async () => expect((await runs()).length).toBeLessThanOrEqual(3), { timeout: 5000 });

  await ns.kubectl('delete', 'function', 'hello', '--timeout=60s');
  expect(await isGone('tick')).toBe(true);
  await eventually(async () => (await runs()).length === 0);
});

test.for([
  ['time zone', { cron: '0 6 * * *', timeZone: 'Mars/Olympus' }],
  ['hour', { cron: '0 25 * * *' }],
] as const)('a schedule with a wrong %s stalls with its name, until it is mended', async ([, wrong], { ns }) => {
  await ns.applyFunction('hello', witness({ replicas: 0 }, { schedules: [{ name: 'nightly', ...wrong }] }));
  expect((await ns.waitForPhase('hello', 'Failed')).status.message).toContain('nightly');
  await ns.applyFunction('hello', witness({ replicas: 0 }, { schedules: [{ name: 'nightly', cron: '@daily' }] }));
  expect((await ns.waitForPhase('hello', 'Ready')).status.schedules).toEqual(['nightly']);
});
