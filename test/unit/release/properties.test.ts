import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { releaseSchema } from '../../../crds/release.ts';
import { functionStatus } from '../../../crds/status.ts';
import { isTrue } from '../../../lib/kube/conditions.ts';
import { KEPT_RELEASES } from '../../../lib/release/decide.ts';
import { candidateRelease } from '../../../lib/release/history.ts';
import { Model } from './model.ts';

type Move = (model: Model) => unknown;
const move = (name: string, act: Move): Move => Object.assign(act, { toString: () => name });
const small = fc.nat(2);
const edit = (field: string, values: fc.Arbitrary<unknown> = small) =>
  values.map((value) => move(`${field}=${value}`, (model) => model.edit({ [field]: value })));

/** What must never end a hold. */
const harmless = [
  edit('replicas'),
  edit('gitSecret'),
  edit('registrySecret'),
  edit('suspend', fc.constantFrom(false, false, true)),
  fc.constant(move('rotate', (model) => model.rotateSecret())),
  fc.constant(move('upgrade', (model) => model.upgrade())),
  fc.boolean().map((well) => move(`step ${well}`, (model) => model.step(well))),
  fc.constant(move('finish', (model) => model.finish())),
];
const commit = small.map((tree) => move(`commit ${tree}`, (model) => model.commit(`c${tree}`)));
const anything = fc.oneof(
  ...harmless,
  edit('env'),
  edit('revision'),
  { weight: 2, arbitrary: commit },
  fc.constant(move('crash', (model) => model.crash())),
  {
    weight: 2,
    arbitrary: fc
      .constantFrom('retry', 'cancel', 'rollback', 'rebuild', 'unpin')
      .map((name) => move(name, (model) => model.signal(name))),
  },
  fc
    .nat(6)
    .map((back) => move(`pin ${back}`, (model) => model.signal('pin', `${model.releases[0].spec.number - back}`))),
  { weight: 4, arbitrary: fc.constant(move('release', (model) => model.finish({ bakes: false }))) },
);
const histories = fc.array(anything, { maxLength: 30, size: 'max' });
const quiet = (...more: fc.Arbitrary<Move>[]) =>
  fc.array(fc.oneof(...harmless, ...more), { maxLength: 15, size: 'max' });
const seeded = { seed: Number(process.env.PROPERTY_SEED ?? 20), numRuns: Number(process.env.PROPERTY_RUNS ?? 30) };

function after(moves: Move[]): Model {
  const model = new Model();
  for (const one of moves) one(model);
  return model;
}

/** Ends whatever a history left going on, and releases two more commits. */
function twoGoodReleases(moves: Move[]): Model {
  return after(moves).edit({ suspend: false, replicas: 1 }).signal('unpin').commit().finish().commit().finish();
}

describe('after any history', () => {
  test('the stored data is valid, bounded and consistent', async () => {
    const check = (moves: Move[]) => {
      const model = new Model();
      for (const one of moves) {
        one(model);
        const { conditions, phase } = model.status;
        expect(isTrue(conditions, 'Reconciling') && isTrue(conditions, 'Stalled')).toBe(false);
        if (model.wish.suspend) expect(candidateRelease(model.releases)).toBeUndefined();
        if (phase === 'Ready')
          expect(model.answer).toMatch(new RegExp(`^r${model.wish.revision}/${model.tree}/\\d+ ${model.wish.env}$`));
      }
      functionStatus.parse(model.finish().status);
      for (const release of model.releases) releaseSchema.parse(release);
      expect(model.releases.length).toBeLessThanOrEqual(KEPT_RELEASES);
      expect(model.releases.filter(({ status }) => status.weight).length).toBeLessThanOrEqual(1);
    };
    await fc.assert(fc.property(histories, check), seeded);
  });

  test('an upgrade, or the loss of the status, changes nothing', async () => {
    const check = (moves: Move[]) => {
      const model = after(moves);
      const [{ phase, serving }, made] = [model.status, model.made.length];
      model.status = { observedGeneration: -1, sequence: 0 };
      expect(model.upgrade().poll().status).toMatchObject({ phase, serving });
      expect(model.made).toHaveLength(made);
    };
    await fc.assert(fc.property(histories, check), seeded);
  });

  test('a new commit ends up serving', async () => {
    const check = (moves: Move[]) => {
      const { status, tree } = twoGoodReleases(moves);
      expect(status).toMatchObject({ phase: 'Ready', commit: tree });
    };
    await fc.assert(fc.property(histories, check), seeded);
  });

  const holds: Record<string, Move> = {
    'a rollback': (model) => model.signal('rollback').finish(),
    'a rollback during a clone': (model) => model.edit({ revision: 7 }).signal('rollback').finish(),
    'a cancel': (model) => model.commit().signal('cancel'),
    'a cancel during a clone': (model) => model.edit({ revision: 7 }).signal('cancel'),
    'a cancel during a bake': (model) => model.commit().finish({ bakes: false }).signal('cancel'),
    'a failed bake': (model) => model.commit().finish({ bakes: false }).crash(),
  };
  test.each(Object.keys(holds))('%s holds until a commit', async (name) => {
    const check = (moves: Move[], later: Move[]) => {
      const model = twoGoodReleases(moves);
      const before = model.answer;
      holds[name](model);
      const held = model.answer;
      expect(held === before).toBe(!name.includes('rollback'));
      for (const one of later) expect(one(model) && model.answer).toBe(held);
      expect(model.edit({ suspend: false }).finish().answer).toBe(held);
      expect(model.commit().finish().status).toMatchObject({ phase: 'Ready', commit: model.tree });
    };
    await fc.assert(fc.property(histories, quiet(), check), { ...seeded, numRuns: seeded.numRuns / 3 });
  });

  test('a pin holds through commits and edits, until unpin', async () => {
    const check = (moves: Move[], later: Move[]) => {
      const model = twoGoodReleases(moves);
      const [pinned, { number }] = [model.answer, model.serving.spec];
      model.commit().finish().signal('pin', `${number}`).finish();
      for (const one of later) expect(one(model) && model.answer).toBe(pinned);
      model.edit({ suspend: false }).signal('unpin').finish();
      expect(model.status).toMatchObject({ phase: 'Ready', commit: model.tree, pinned: undefined });
    };
    await fc.assert(fc.property(histories, quiet(commit, edit('env')), check), seeded);
  });

  test('a rollback serves what served before, by the record of the model', async () => {
    const check = (moves: Move[]) => {
      const model = after(moves).edit({ suspend: false }).finish();
      const expected = model.served.at(-2);
      model.signal('rollback').finish();
      // What served long ago may have left the history.
      if (model.ignored) expect(expected === undefined || model.made.length > KEPT_RELEASES).toBe(true);
      else expect(model.answer).toBe(expected);
    };
    await fc.assert(
      fc.property(
        histories.filter((moves) => !moves.join().includes('pin ')),
        check,
      ),
      { ...seeded, numRuns: seeded.numRuns * 3 },
    );
  });

  test('a changed Secret reaches what is serving, however broken the newest commit is', async () => {
    const check = (moves: Move[]) => {
      const model = twoGoodReleases(moves);
      const { answer } = model;
      model.commit().finish({ failAt: 'build' }).rotateSecret().finish({ failAt: 'build' });
      expect([model.answer, model.status.phase]).toEqual([answer, 'Failed']);
      expect(model.serving.status.config).toEqual({ 'Secret/values': `${model.secret}` });
    };
    await fc.assert(fc.property(histories, check), seeded);
  });

  test('every config change has started from what was serving', async () => {
    const check = (moves: Move[]) => {
      for (const { spec, status, serving } of after(moves).made) {
        if (spec.refreshes)
          expect([status.image, spec.deploy.env]).toEqual([serving.status.image, serving.spec.deploy.env]);
        const sameSource =
          serving &&
          status.tree === serving.status.tree &&
          spec.source.git.revision === serving.spec.source.git.revision;
        if (sameSource && status.image && !spec.hold) expect(status.image).toBe(serving.status.image);
      }
    };
    await fc.assert(fc.property(histories, check), seeded);
  });
});
