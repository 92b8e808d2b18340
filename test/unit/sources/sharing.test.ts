import { setImmediate as turn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Batcher } from '../../../lib/support/batcher.ts';
import { FairSlots } from '../../../lib/support/fair-slots.ts';
import { KeyedQueue } from '../../../lib/support/keyed-queue.ts';

fc.configureGlobal({ seed: 1, numRuns: 100 });

describe('FairSlots', () => {
  const never = new AbortController().signal;

  test('the bound holds, no slot idles, and a freed one goes to a tenant that holds the fewest', async () => {
    const tenants = fc.array(fc.constantFrom('a', 'b', 'c'), { maxLength: 20 });
    const picks = fc.array(fc.nat(), { minLength: 20, maxLength: 20 });
    const holds = fc.asyncProperty(fc.integer({ min: 1, max: 4 }), tenants, picks, async (capacity, tenants, picks) => {
      const slots = new FairSlots(capacity);
      const running: { tenant: string; finish: () => void }[] = [];
      const waiting = [...tenants];
      const start = (tenant: string) => {
        waiting.splice(waiting.indexOf(tenant), 1);
        return new Promise<void>((finish) => running.push({ tenant, finish }));
      };
      const all = Promise.all(tenants.map((tenant) => slots.run(tenant, never, () => start(tenant))));
      for (let left = tenants.length; left > 0; left--) {
        expect(running).toHaveLength(Math.min(capacity, left));
        running.splice(picks[left - 1]! % running.length, 1)[0]!.finish();
        const held = (name: string) => running.filter(({ tenant }) => tenant === name).length;
        const fewest = Math.min(...waiting.map(held));
        await turn();
        if (left > capacity) expect(held(running.at(-1)!.tenant) - 1).toBe(fewest);
      }
      await all;
    });
    await fc.assert(holds);
  });

  test('with one slot, tenants take turns', async () => {
    const slots = new FairSlots(1);
    let order = '';
    await Promise.all([...'aaabbbccc'].map((tenant) => slots.run(tenant, never, async () => (order += tenant))));
    expect(order).toBe('abcabcabc');
  });

  test('a tenant whose work hangs in every slot leaves the spare ones to others', async () => {
    const slots = new FairSlots(2, 2);
    const started: string[] = [];
    for (const tenant of 'aaabbcd') void slots.run(tenant, never, () => new Promise(() => started.push(tenant)));
    expect(started.join('')).toBe('aabc');
  });

  test('a cancelled wait ends at once, and a failure frees its slot', async () => {
    const slots = new FairSlots(1);
    const work = Promise.withResolvers<void>();
    const cancel = new AbortController();
    const first = slots.run('a', never, () => work.promise);
    const second = slots.run('b', cancel.signal, async () => 'second');
    const third = slots.run('c', never, async () => 'third');
    cancel.abort(new Error('cancelled'));
    await expect(second).rejects.toThrow('cancelled');
    work.reject(new Error('failed'));
    await expect(first).rejects.toThrow('failed');
    expect(await third).toBe('third');
  });
});

describe('Batcher', () => {
  test('no answer is older than its question, and a key has one lookup at a time', async () => {
    const holds = fc.asyncProperty(fc.array(fc.nat(3), { maxLength: 30 }), async (pauses) => {
      const batcher = new Batcher<number>();
      let [clock, open] = [0, 0];
      const lookup = async () => {
        const started = clock;
        expect(++open).toBe(1);
        await turn().then(turn);
        open--;
        return started;
      };
      const answers: Promise<number>[] = [];
      for (const pause of pauses) {
        clock++;
        answers.push(batcher.run('key', lookup));
        for (let count = 0; count < pause; count++) await turn();
      }
      (await Promise.all(answers)).forEach((started, index) => expect(started).toBeGreaterThan(index));
    });
    await fc.assert(holds);
  });

  test('with a pause, callers that trickle in after a lookup share the next one', async () => {
    const batcher = new Batcher<number>(1000);
    let lookups = 0;
    const ask = () => batcher.run('key', async () => ++lookups);
    const answers = [await ask()];
    const later = [];
    for (; later.length < 3; await turn().then(turn)) later.push(ask());
    expect([...answers, ...(await Promise.all(later))]).toEqual([1, 2, 2, 2]);
  });

  test('callers share a lookup by key, and a failure is not remembered', async () => {
    const batcher = new Batcher<number>();
    await expect(batcher.run('0', () => Promise.reject(new Error('down')))).rejects.toThrow('down');
    let lookups = 0;
    const answers = Array.from({ length: 1000 }, (_, index) => batcher.run(`${index % 2}`, async () => ++lookups));
    expect(new Set(await Promise.all(answers))).toEqual(new Set([1, 2]));
  });
});

test("a queue's namespaces take turns", async () => {
  const order: string[] = [];
  const queue = new KeyedQueue(
    1,
    async (key) => void order.push(key),
    () => {},
  );
  for (const key of ['a/1', 'a/2', 'a/3', 'b/1', 'b/2']) queue.add(key);
  await expect.poll(() => order).toEqual(['a/1', 'b/1', 'a/2', 'b/2', 'a/3']);
});
