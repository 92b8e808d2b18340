import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { keysOf } from '../../activities/status/keys.ts';
import { isTrue } from '../../crds/conditions.ts';
import { functionSchema } from '../../crds/function.ts';
import { COMMANDS } from '../../crds/names.ts';
import { runningRelease, servingRelease } from '../../crds/observation.ts';
import { functionStatus } from '../../crds/status.ts';
import { decide, unhandled } from '../../workflows/function/decide.ts';
import { finishRelease } from '../../workflows/function/finish.ts';
import { planRelease } from '../../workflows/function/plan.ts';
import { present } from '../../workflows/function/present.ts';

const NOW = '2030-01-01T00:00:00.000Z';

/** The pure state logic, with the saga reduced to "it ends well" or "it ends badly". */
class Machine {
  status: any = { observedGeneration: -1, sequence: 0 };
  inbox: any = { signals: [] };
  notices: any[] = [];
  world = { source: 0, env: 0, replicas: 1, secret: 0, tree: 't0', suspended: false, generation: 1 };
  #tokens = 0;

  constructor() {
    this.look();
  }

  get seen(): any {
    const { source, env, replicas, secret, suspended, generation } = this.world;
    const numbers = [this.status.attempt, ...(this.status.releases ?? [])].flatMap((release) => release?.number ?? []);
    return {
      ...{ uid: 'uid', generation, suspended, deleting: false, prebuilt: false, deploys: true, verifies: true },
      keys: { source: `${source}`, release: `${source}/${env}`, spec: `${source}/${env}/${replicas}` },
      ...{ annotations: {}, named: { 'Secret/s': `${secret}` }, used: {}, records: numbers },
      health: Object.fromEntries(numbers.map((number) => [number, { wanted: 1, replicas: 1, readyReplicas: 1 }])),
    };
  }

  look() {
    this.notices.push(...decide(this.status, this.seen, this.inbox, NOW).notices);
    this.inbox.signals = unhandled(this.inbox.signals, this.status);
    Object.assign(this.status, present({ namespace: 'n', name: 'f' }, this.status, this.seen, undefined, NOW));
    return this;
  }

  edit(change: object) {
    Object.assign(this.world, change, { generation: this.world.generation + 1 });
    return this.look();
  }

  push(tree: string) {
    this.world.tree = this.inbox.pushedTree = tree;
    return this.look();
  }

  signal(command: string) {
    this.inbox.signals.push({ command, token: `${++this.#tokens}` });
    return this.look();
  }

  end(well = true) {
    const release = this.status.attempt;
    if (!release || release.finishedAt) return this;
    if (!release.outcome) {
      if (release.plan.includes('clone'))
        Object.assign(release, { tree: this.world.tree, image: `${this.world.source}@${this.world.tree}` });
      release.config = this.seen.named;
      if (well) release.stages = release.plan.map((name: string) => ({ name, milliseconds: 1 }));
      else Object.assign(release, { outcome: 'Failed', stage: 'invoke', reason: 'InvokeFailed', message: 'no' });
    }
    finishRelease(this.status, release, NOW);
    return this.look();
  }
}

const small = fc.nat(2);
const action = fc.oneof(
  fc
    .record({ source: small, env: small, replicas: small, secret: small }, { requiredKeys: [] })
    .map((change) => (m: Machine) => m.edit(change)),
  fc.boolean().map((suspended) => (m: Machine) => m.edit({ suspended })),
  small.map((tree) => (m: Machine) => m.push(`t${tree}`)),
  fc.constantFrom(...COMMANDS).map((command) => (m: Machine) => m.signal(command)),
  { weight: 4, arbitrary: fc.boolean().map((well) => (m: Machine) => m.end(well)) },
);
const histories = fc.array(action, { maxLength: 80, size: 'max' });
const seeded = { seed: 20, numRuns: 150 };

describe('after any history', () => {
  test('the status is valid and consistent, and only a good release serves', async () => {
    const check = (actions: ((m: Machine) => unknown)[]) => {
      const machine = new Machine();
      for (const act of actions) {
        act(machine);
        const { conditions, releases = [], serving, attempt } = machine.status;
        expect(isTrue(conditions, 'Reconciling') && isTrue(conditions, 'Stalled')).toBe(false);
        expect(releases.length).toBeLessThanOrEqual(10);
        if (serving) expect(servingRelease(machine.status)?.outcome).toBe('Succeeded');
        if (isTrue(conditions, 'Ready'))
          expect([attempt.number, attempt.keys.release]).toEqual([serving, machine.seen.keys.release]);
        if (machine.world.suspended) expect(runningRelease(machine.status)).toBeUndefined();
      }
      functionStatus.parse(machine.status);
    };
    await fc.assert(fc.property(histories, check), seeded);
  });

  test('looking again changes nothing, from memory or from the stored status alone', async () => {
    const check = (actions: ((m: Machine) => unknown)[]) => {
      const machine = new Machine();
      for (const act of actions) act(machine);
      const stored = JSON.stringify(machine.status);
      machine.status = JSON.parse(stored);
      expect(JSON.parse(JSON.stringify(machine.look().status))).toEqual(JSON.parse(stored));
    };
    await fc.assert(fc.property(histories, check), seeded);
  });

  test('a new spec and commit end up serving', async () => {
    const check = (actions: ((m: Machine) => unknown)[]) => {
      const machine = new Machine();
      for (const act of actions) act(machine);
      for (let waiting = machine.inbox.signals.length; waiting > 0; waiting--) machine.end();
      expect(machine.inbox.signals).toEqual([]);
      machine.edit({ suspended: false, env: 9 }).push('last').end().end();
      expect(machine.status).toMatchObject({ phase: 'Ready', image: `${machine.world.source}@last` });
    };
    await fc.assert(fc.property(histories, check), seeded);
  });
});

test('each change runs only the steps that it needs', () => {
  const machine = new Machine().end();
  expect(machine.edit({ replicas: 3 }).status.attempt.number).toBe(1);
  expect(machine.edit({ env: 1 }).status.attempt.plan).toEqual(['deploy', 'invoke', 'promote']);
  expect(machine.end().edit({ secret: 1 }).status.attempt).toMatchObject({ trigger: 'ConfigChanged', reuses: 2 });
  expect(machine.end().push('t1').status.attempt.plan[0]).toBe('clone');
});

test('only a first release with no pods and no gate goes without a promotion', () => {
  const lastStep = (status: any, differences: object) =>
    planRelease(status, { ...new Machine().seen, idle: true, verifies: false, ...differences }, 'Created', NOW).plan.at(
      -1,
    );
  expect(lastStep({}, {})).toBe('deploy');
  expect(lastStep({}, { idle: false })).toBe('promote');
  expect(lastStep({}, { verifies: true })).toBe('promote');
  expect(lastStep(new Machine().end().status, {})).toBe('promote');
});

test('each rollback goes further back, and holds through scaling and Secret changes', () => {
  const machine = new Machine().end().push('t1').end().push('t2').end();
  expect(machine.signal('rollback').end().status).toMatchObject({ phase: 'RolledBack', image: '0@t1' });
  expect(machine.edit({ replicas: 2, secret: 1 }).end().status).toMatchObject({ phase: 'RolledBack', image: '0@t1' });
  expect(machine.signal('rollback').end().status.image).toBe('0@t0');
  expect(machine.signal('rollback').notices.at(-1).message).toContain('no earlier good release');
  expect(machine.push('t3').end().status).toMatchObject({ phase: 'Ready', image: '0@t3' });
});

test('a run of failures does not push out the release to roll back to', () => {
  const machine = new Machine().end().push('t1').end();
  for (let count = 0; count < 15; count++) machine.push(`bad${count}`).end(false);
  expect(machine.signal('rollback').end().status.image).toBe('0@t0');
});

test('the keys that stored statuses hold do not change between versions', () => {
  const { spec } = functionSchema.parse({
    spec: { source: { git: { url: 'https://git.example.com/a.git' } }, invoke: {} },
  });
  expect(keysOf(spec)).toMatchInlineSnapshot(`
    {
      "release": "4141b5bb006f01ee34d682fa",
      "source": "5dc82f36e80b2cab9f7f7d10",
      "spec": "2e18d2d11631fdc29ea5101b",
    }
  `);
});
