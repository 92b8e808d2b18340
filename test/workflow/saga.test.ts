import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { failure, ScriptedFunction, STEPS, useTemporal } from './stage.ts';

useTemporal();

const UNDOS: Record<string, string[]> = {
  clone: [],
  build: ['removeBuild'],
  push: ['removeBuild'],
  deploy: ['withdraw', 'removeBuild'],
  invoke: ['withdraw', 'removeBuild'],
  promote: ['withdraw', 'removeBuild'],
};
const upTo = (step: string) => STEPS.slice(0, STEPS.indexOf(step) + 1);

async function hangingAt(step: string) {
  const fn = await ScriptedFunction.start((fn) => (fn.script[step] = fn.hang));
  await eventually(() => fn.calls.includes(step), { interval: 5 });
  fn.script[step] = undefined;
  return fn;
}

test.each(STEPS)('cancel during %s undoes what was begun, and retry releases', async (step) => {
  const fn = await hangingAt(step);
  await fn.signal('cancel');
  await fn.reaches('Cancelled');
  expect(fn.calls).toEqual([...upTo(step), ...UNDOS[step]]);
  expect(fn.status.serving).toBeUndefined();

  await fn.signal('retry');
  await fn.reaches('Ready');
  expect(await fn.handle.query('status')).toMatchObject({ phase: 'Ready', serving: 2 });
});

test.each(STEPS)('a lasting fault in %s is undone, and the last good release stays', async (step) => {
  const fn = await ScriptedFunction.start();
  await fn.reaches('Ready');
  fn.calls.length = 0;
  fn.script[step] = () => Promise.reject(failure('it broke', true));
  await fn.edit();
  await fn.reaches('Failed');
  expect(fn.calls).toEqual([...upTo(step), ...UNDOS[step]]);
  expect(fn.status).toMatchObject({ serving: 1, image: 'image-1', message: `Release 2 failed at ${step}: it broke` });
});

test('a passing fault shows its attempts, and is retried without undoing', async () => {
  const fn = await ScriptedFunction.start((fn) => (fn.script.push = () => Promise.reject(failure('no route', false))));
  await eventually(() => expect(fn.status.message).toBe('Release 1, push, attempt 2: no route'), { interval: 5 });
  fn.script.push = undefined;
  await fn.signal('retry');
  await fn.reaches('Ready');
  expect(fn.calls).not.toContain('removeBuild');
});

test('a newer spec replaces the release in flight, after undoing it', async () => {
  const fn = await hangingAt('deploy');
  await fn.edit();
  await fn.reaches('Ready');
  expect(fn.calls).toEqual([...upTo('deploy'), ...UNDOS.deploy, ...STEPS]);
  expect(fn.status.releases.map(({ outcome }: any) => outcome)).toEqual(['Succeeded', 'Superseded']);
});

test('an undo that keeps failing shows in the status, and the other undos still run', async () => {
  const fn = await hangingAt('deploy');
  fn.script.withdraw = () => Promise.reject(failure('forbidden', false));
  await fn.signal('cancel');
  await fn.reaches('Cancelled');
  expect(fn.status.message).toContain('The undo (withdraw) failed: forbidden');
  expect(fn.calls.at(-1)).toBe('removeBuild');
});

test('a new run goes on from the step that a terminated one had reached', async () => {
  const fn = await hangingAt('push');
  await fn.handle.terminate();
  await fn.signal('changed');
  await fn.reaches('Ready');
  expect(fn.calls).toEqual(['clone', 'build', 'push', 'push', 'deploy', 'invoke', 'promote']);
});

test('a run whose status is stale hands over, and the signal that it held acts once', async () => {
  const fn = await ScriptedFunction.start();
  await fn.reaches('Ready');
  fn.status = { ...fn.status, sequence: fn.status.sequence + 5 };
  await fn.signal('rebuild');
  await eventually(() => expect(fn.status).toMatchObject({ phase: 'Ready', serving: 2 }), { interval: 5 });
  expect(fn.calls).toEqual([...STEPS, ...STEPS]);
});

test('deleting undoes the release in flight, and closes the workflow', async () => {
  const fn = await hangingAt('build');
  fn.spec.deleting = true;
  await fn.signal('changed');
  await fn.handle.result();
  expect(fn.calls).toEqual(['clone', 'build', 'removeBuild', 'finalize']);
});
