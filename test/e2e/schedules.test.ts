import { consistently, eventually, expect, run, temporal, test } from '../support/index.ts';
import { pageOf, untilPageSays, untilWorkflowIs } from '../support/releases.ts';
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
] as const)('a schedule with a wrong %s stalls with its name, until it is fixed', async ([, wrong], { ns }) => {
  await ns.applyFunction('hello', witness({ replicas: 0 }, { schedules: [{ name: 'nightly', ...wrong }] }));
  const { message, workflowId } = (await ns.waitForPhase('hello', 'Failed')).status;
  expect(message).toContain('nightly');
  await untilPageSays(workflowId, 'Fix what the message names');
  expect(await pageOf(workflowId)).not.toContain('retry');
  await ns.applyFunction('hello', witness({ replicas: 0 }, { schedules: [{ name: 'nightly', cron: '@daily' }] }));
  expect((await ns.waitForPhase('hello', 'Ready')).status.schedules).toEqual(['nightly']);
});

test('a schedule that is deleted in Temporal comes back, a pause is kept and shown, and an orphan goes', async ({
  ns,
}) => {
  const apply = (cron: string) =>
    ns.applyFunction('hello', witness({ replicas: 0 }, { schedules: [{ name: 'nightly', cron }] }));
  await apply('@yearly');
  const { workflowId } = (await ns.waitForPhase('hello', 'Ready')).status;
  const id = `${workflowId}/schedule/nightly`;
  const isPaused = async () =>
    JSON.parse(await temporal('schedule', 'describe', '-s', id, '-o', 'json')).schedule.state.paused;
  await temporal('schedule', 'delete', '-s', id);
  await eventually(isPaused, { timeout: 20_000 });

  await temporal('schedule', 'toggle', '-s', id, '--pause', '--reason', 'maintenance');
  await ns.waitFor('hello', ({ status }) => status.pausedSchedules?.includes('nightly'));
  await untilPageSays(workflowId, /Paused in Temporal.*nightly/);
  await temporal('workflow', 'terminate', '-w', workflowId);
  await apply('@monthly');
  await untilWorkflowIs(workflowId, 'RUNNING');
  expect(await isPaused()).toBe(true);
  await temporal('schedule', 'toggle', '-s', id, '--unpause');
  await ns.waitFor('hello', ({ status }) => !status.pausedSchedules);

  const orphans = [`${workflowId}/schedule/unwanted`, `${workflowId}-gone/schedule/nightly`];
  for (const orphan of orphans)
    await temporal(
      'schedule',
      'create',
      '-s',
      orphan,
      '--cron',
      '@yearly',
      '--type',
      'scheduledRun',
      '--task-queue',
      'none',
    );
  for (const orphan of orphans)
    await eventually(() => expect(temporal('schedule', 'describe', '-s', orphan)).rejects.toThrow(/not found/i));
});

test('a scheduled run and its Invocation end Failed when the call fails, and the run links to the answer', async ({
  ns,
}) => {
  const schedules = [{ name: 'tick', cron: '@every 2s', path: '/missing', historyLimit: 100 }];
  await ns.applyFunction('hello', witness({}, { schedules }));
  const { workflowId } = (await ns.waitForPhase('hello', 'Ready')).status;
  const query = `ExecutionStatus = 'Failed' AND WorkflowId STARTS_WITH '${workflowId}/schedule/'`;
  const runId = await eventually(
    async () => JSON.parse(await temporal('workflow', 'list', '-q', query, '-o', 'json'))[0].execution.workflowId,
  );
  const page = await pageOf(runId);
  expect(page).toMatch(/Failed.*404.*no such thing/);
  await untilWorkflowIs(decodeURIComponent(/\/workflows\/([^)]+)\)/.exec(page)![1]), 'FAILED');
});

test('a run that a quota refuses shows in an Event and in the status, until one succeeds', async ({ ns }) => {
  const hard = { 'count/invocations.funcflow.dev': '0' };
  await ns.apply({ kind: 'ResourceQuota', metadata: { name: 'none' }, spec: { hard } });
  await ns.applyFunction('hello', witness({}, { schedules: [{ name: 'tick', cron: '@every 2s' }] }));
  await ns.waitFor('hello', ({ status }) => status.scheduleRuns?.[0].lastPhase === 'Refused');
  expect(await ns.kubectl('get', 'events', '--field-selector=reason=ScheduledRunRefused')).toContain('quota');
  await ns.delete('ResourceQuota', 'none');
  await ns.waitFor('hello', ({ status }) => status.scheduleRuns[0].lastPhase === 'Succeeded');
});
