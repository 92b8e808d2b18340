import { expect, test } from 'vitest';
import { Workflows } from '../../lib/temporal/workflows.ts';
import { eventually } from '../support/eventually.ts';
import { settingsWith } from '../support/mocks.ts';
import { startWorker, useTemporal } from './stage.ts';

useTemporal();

test('the oldest closed workflows go once they pass their share of the disk, and open ones stay', async () => {
  const { client, taskQueue } = await startWorker({ runSchedule: async () => ({ summary: 'Skipped' }) });
  const workflows = new Workflows(client, settingsWith({ taskQueue }));
  await client.workflow.start('functionOverview', {
    workflowId: 'open',
    taskQueue,
    args: [{}, { status: {}, page: '' }],
  });
  for (let index = 10; index < 30; index++)
    await client.workflow.execute('scheduledRun', { workflowId: `run-${index}`, taskQueue, args: [{}, ''] });
  const left = async () => (await Array.fromAsync(client.workflow.list())).map(({ workflowId }) => workflowId).sort();
  await eventually(async () => expect((await client.workflow.count("ExecutionStatus = 'Completed'")).count).toBe(20));

  await workflows.trimClosed(1_000_000);
  await workflows.trimClosed(100_000);
  await eventually(async () => expect(await left()).toEqual(['open', 'run-27', 'run-28', 'run-29']), {
    timeout: 50_000,
  });
});
