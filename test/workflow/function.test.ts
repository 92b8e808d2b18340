import { expect, test } from 'vitest';
import { signalsBeforeReset } from '../../lib/temporal/resets.ts';
import { eventually } from '../support/eventually.ts';
import { startScriptedFunction, useTemporal } from './stage.ts';

useTemporal();

test("a Function's run hands over before its history is long, and loses no signal that it accepted", async () => {
  const fn = await startScriptedFunction();
  let accepted = 0;
  while (
    await fn.handle.signal('rebuild').then(
      () => true,
      () => false,
    )
  ) {
    accepted++;
    await eventually(() => fn.submitted.at(-1)?.count === accepted, { interval: 1 });
    expect(accepted).toBeLessThan(500);
  }
  // A task that is done again submits its signal again, under the same count.
  expect([...new Set(fn.submitted.map(({ count }) => count))]).toEqual(
    Array.from({ length: accepted }, (_, index) => index + 1),
  );
  expect(fn.handOvers).toBeGreaterThan(0);
  expect((await fn.handle.describe()).historyLength).toBeLessThan(1200);
});

test('the signals that a reset repeats are told from those that follow it', async () => {
  const fn = await startScriptedFunction();
  for (const name of ['rollback', 'changed', 'rebuild']) await fn.handle.signal(name);
  await eventually(() => fn.submitted.length === 2, { interval: 5 });
  expect(signalsBeforeReset(await fn.handle.fetchHistory())).toBe(0);

  const { events } = await fn.handle.fetchHistory();
  await fn.client.workflowService.resetWorkflowExecution({
    namespace: 'default',
    requestId: 'reset',
    workflowExecution: { workflowId: fn.handle.workflowId },
    workflowTaskFinishEventId: events!.find((event) => event.workflowTaskCompletedEventAttributes)!.eventId,
  });
  await fn.handle.signal('cancel');
  await eventually(() => fn.submitted.length === 5, { interval: 5 });
  const repeated = signalsBeforeReset(await fn.handle.fetchHistory());
  expect(fn.submitted.slice(2).filter(({ count }) => count > repeated)).toMatchObject([{ name: 'cancel' }]);
});
