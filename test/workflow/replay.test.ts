/**
 * Histories that released versions wrote must replay, or an upgrade would break open workflows. Never record over
 * one: guard the change with `patched`, and add scenarios. RECORD_HISTORIES=1 writes the files that are missing.
 */
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { Context } from '@temporalio/activity';
import { Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { ScriptedRelease, startScriptedFunction, startWorker, useTemporal, workflowBundle } from './stage.ts';

useTemporal();

const folder = new URL('histories/', import.meta.url);
const subject = { namespace: 'team', name: 'hello', uid: 'uid' };

async function simple(workflowType: string, args: unknown[], activities: object) {
  const { client, taskQueue } = await startWorker(activities);
  return client.workflow.start(workflowType, { workflowId: taskQueue, taskQueue, args });
}

function invocation(call: () => Promise<object>) {
  const loadInvocation = async () => ({ status: { observedGeneration: -1 }, retries: 5, available: false });
  return simple('invocationWorkflow', [subject], {
    loadInvocation,
    call,
    writeInvocation: async () => {},
    awaitFunction: async () => {},
  });
}

const scenarios: Record<string, () => Promise<{ fetchHistory(): Promise<any> }>> = {
  async 'function-overview'() {
    const fn = await startScriptedFunction();
    for (const name of ['changed', 'rollback', 'unknown']) await fn.handle.signal(name);
    await eventually(() => fn.submitted.length === 2);
    return fn.handle;
  },
  async 'release-baking'() {
    const release = await ScriptedRelease.start((one) => (one.bakeMilliseconds = 3_600_000));
    await eventually(async () =>
      (await release.handle.fetchHistory()).events!.some((event) => event.timerStartedEventAttributes),
    );
    return release.handle;
  },
  async 'release-cancelled'() {
    const release = await ScriptedRelease.start((one) => (one.script.deploy = one.hang));
    await eventually(() => release.calls.includes('deploy'));
    await release.handle.signal('cancel');
    await release.ending();
    return release.handle;
  },
  async 'invocation-mid-call'() {
    let calls = 0;
    const handle = await invocation(async () =>
      ++calls === 1 ? { failure: 'the function answered 503', retryable: true } : Context.current().cancelled,
    );
    await eventually(() => calls === 2);
    return handle;
  },
  async 'invocation-finished'() {
    const handle = await invocation(async () => ({ answer: { statusCode: 200 } }));
    expect(await handle.result()).toBe('Succeeded');
    return handle;
  },
  async 'scheduled-run'() {
    const handle = await simple('scheduledRun', [subject, 'nightly'], { runSchedule: async () => 'Created' });
    await handle.result();
    return handle;
  },
};

if (process.env.RECORD_HISTORIES) {
  test.each(Object.keys(scenarios))('records %s', async (name) => {
    const file = new URL(`${name}.json`, folder);
    const history = await (await scenarios[name]()).fetchHistory();
    expect(history.events.length).toBeGreaterThan(4);
    // Stack traces hold the paths of whoever recorded them.
    const withoutStacks = (key: string, value: unknown) => (key === 'stackTrace' ? '' : value);
    if (!existsSync(file)) writeFileSync(file, JSON.stringify(JSON.parse(historyToJSON(history)), withoutStacks));
  });
}

test('every recorded history replays', async () => {
  const files = readdirSync(folder);
  expect(files).toEqual(expect.arrayContaining(Object.keys(scenarios).map((name) => `${name}.json`)));
  const histories = files.map((file) => ({
    workflowId: file,
    history: JSON.parse(readFileSync(new URL(file, folder), 'utf8')),
  }));
  const results = await Array.fromAsync(Worker.runReplayHistories({ workflowBundle }, histories));
  expect(results.map(({ workflowId, error }) => [workflowId, error])).toEqual(files.map((file) => [file, undefined]));
});
