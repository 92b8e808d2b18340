import { expect, test } from 'vitest';
import { transient } from '../../lib/support/errors.ts';
import { eventually } from '../support/eventually.ts';
import { ALL_STEPS, ScriptedRelease, useTemporal } from './stage.ts';

useTemporal();

const UNDOS: Record<string, string[]> = {
  clone: [],
  build: ['removeBuild'],
  push: ['removeBuild'],
  deploy: ['withdraw', 'removeBuild'],
  invoke: ['withdraw', 'removeBuild'],
  promote: ['withdraw', 'removeBuild'],
};
const STAGES = Object.keys(UNDOS);
const upTo = (step: string) => ALL_STEPS.slice(0, ALL_STEPS.indexOf(step) + 1);

async function hangingAt(step: string) {
  const release = await ScriptedRelease.start((one) => (one.script[step] = one.hang));
  await eventually(() => release.calls.includes(step), { interval: 5 });
  release.script[step] = undefined;
  return release;
}

test('a release runs each step once, waits out its bake, and ends Completed', async () => {
  const release = await ScriptedRelease.start((one) => (one.bakeMilliseconds = 500));
  expect(await release.ending()).toBe('COMPLETED');
  expect(release.calls).toEqual(ALL_STEPS);
  expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(release.progress.bakeUntil));
});

test.each(STAGES)('cancel during %s undoes what was begun, and ends Canceled', async (step) => {
  const release = await hangingAt(step);
  await release.handle.signal('cancel');
  expect(await release.ending()).toBe('CANCELLED');
  expect(release.calls).toEqual([...upTo(step), ...UNDOS[step]]);
});

test.each(STAGES)('a terminal error in %s is undone, and ends Failed', async (step) => {
  const release = await ScriptedRelease.start((one) => (one.script[step] = one.fail));
  expect(await release.ending()).toBe('FAILED');
  expect(release.calls).toEqual([...upTo(step), ...UNDOS[step]]);
});

test('a verdict during the bake does not wait for its timer', async () => {
  const release = await ScriptedRelease.start((one) => (one.bakeMilliseconds = 3_600_000));
  await eventually(() => release.progress.step === 'bake', { interval: 5 });
  release.change({ outcome: 'Failed' });
  await release.handle.signal('changed');
  expect(await release.ending()).toBe('FAILED');
  expect(release.calls).toEqual([...STAGES, ...UNDOS.promote]);
});

test.each([
  ['retry', 'COMPLETED'],
  ['cancel', 'CANCELLED'],
])('%s cuts a backoff short', async (signal, ending) => {
  const release = await ScriptedRelease.start(
    (one) => (one.script.push = () => Promise.reject(transient('Down', 'no route', 3_600_000))),
  );
  await eventually(async () => (await release.handle.describe()).raw.pendingActivities?.[0]?.attempt === 2, {
    interval: 20,
  });
  release.script.push = undefined;
  await release.handle.signal(signal);
  expect(await release.ending()).toBe(ending);
});

test('an undo that keeps failing is recorded, and the other undos still run', async () => {
  const release = await hangingAt('deploy');
  release.script.withdraw = () => Promise.reject(transient('Forbidden', 'forbidden', 1));
  await release.handle.cancel();
  expect(await release.ending()).toBe('CANCELLED');
  expect(release.undoError).toBe('The undo (withdraw) failed: forbidden');
  expect(release.calls.at(-1)).toBe('removeBuild');
});

test('a new run goes on from the step that a terminated one had reached', async () => {
  const release = await hangingAt('push');
  await release.handle.terminate();
  await release.run();
  expect(await release.ending()).toBe('COMPLETED');
  expect(release.calls).toEqual([...upTo('push'), ...ALL_STEPS.slice(2)]);
});
