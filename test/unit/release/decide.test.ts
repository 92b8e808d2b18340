import { expect, test } from 'vitest';
import { pollBasis } from '../../../lib/release/changes.ts';
import { Model } from './model.ts';

const released = () => new Model().finish();

test('each change runs only the steps that it needs', () => {
  const model = released();
  expect(model.edit({ replicas: 3, gitSecret: 1 }).status.attempt.number).toBe(1);
  expect(model.edit({ env: 1 }).status.attempt.plan).toEqual(['deploy', 'invoke', 'promote']);
  expect(model.finish().rotateSecret().status.attempt).toMatchObject({ trigger: 'ConfigChanged', reuses: 2 });
  expect(model.finish().commit().status.attempt.plan[0]).toBe('clone');
});

test('a second rollback serves what served before, and not the first bad release', () => {
  const model = released().commit('bad').finish().signal('rollback').finish();
  model.commit('worse').finish().signal('rollback').finish();
  expect(model.status).toMatchObject({ phase: 'RolledBack', commit: 't0' });
  expect(model.signal('rollback').ignored).toContain('no earlier good release');
});

test('each rollback goes further back', () => {
  const model = released().commit('one').finish().commit('two').finish();
  expect(model.signal('rollback').finish().status.commit).toBe('one');
  expect(model.rotateSecret().finish().signal('rollback').finish().status.commit).toBe('t0');
});

test('a run of failures or of Secret changes does not push out the release to roll back to', () => {
  const model = released().commit().finish();
  for (let count = 0; count < 12; count++) model.rotateSecret().finish();
  for (let count = 0; count < 12; count++) model.commit().finish({ failAt: 'invoke' });
  expect(model.signal('rollback').finish().status.commit).toBe('t0');
});

test('after a failed rebuild, an edit and its retry run the serving image', () => {
  const model = released();
  const { image } = model.status;
  model.signal('rebuild').finish({ failAt: 'invoke' });
  expect(model.status.attempt.image).not.toBe(image);
  expect(model.edit({ env: 1 }).finish({ failAt: 'invoke' }).status.attempt.image).toBe(image);
  expect(model.signal('retry').finish().status).toMatchObject({ phase: 'Ready', image });
});

test('a failed config release is not tried again until the Secret changes or retry, and the rollback holds', () => {
  const model = released().commit().finish().signal('rollback').finish().rotateSecret().finish({ failAt: 'deploy' });
  const made = model.made.length;
  expect(model.edit({ replicas: 2 }).status.phase).toBe('Failed');
  expect(model.made).toHaveLength(made);
  expect(model.signal('retry').finish().status).toMatchObject({ phase: 'RolledBack', commit: 't0' });
});

test('traffic stays with a crashing release while the one before it has no ready pod', () => {
  const model = released().crash().commit('next').finish({ bakes: false });
  expect(model.crash().status.commit).toBe('next');
  expect(model.signal('cancel').ignored).toContain('has no ready pod');
});

test('a restart of a release that fails its bake does not bring it back', () => {
  const model = released().commit('bad').finish({ bakes: false }).rotateSecret().crash().finish();
  expect(model.status).toMatchObject({ phase: 'Failed', commit: 't0' });
});

test('a rollback passes over a restart that failed its bake while the next release was on its way', () => {
  const model = released().rotateSecret().finish({ bakes: false }).edit({ env: 1 }).crash().finish();
  expect(model.signal('rollback').finish().answer).toBe('r0/t0/0 0');
});

test('a release that is retired before its own workflow has ended has still succeeded', () => {
  const model = released().commit('second').finish({ bakes: false }).commit('third').finish();
  expect(model.signal('rollback').finish().status.commit).toBe('second');
});

test('a command that was acted on acts no second time', () => {
  const model = released().commit().finish().commit().finish();
  const command = { name: 'rollback', id: 'the same' };
  const { commit } = model.settle(command).finish().status;
  expect(model.settle(command).finish().status.commit).toBe(commit);
});

test("a poll's answer is dropped once its question is out of date", () => {
  const model = released();
  const head = { commit: 'older', tree: 'older', basis: pollBasis(model.fn, model.releases) };
  expect(model.commit('newer').finish().settle(undefined, head).status).toMatchObject({
    phase: 'Ready',
    commit: 'newer',
  });
});
