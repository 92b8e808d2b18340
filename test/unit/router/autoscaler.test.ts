import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { scaleByRequests, type Demand, type Load } from '../../../lib/serving/autoscaler.ts';

const SCALE = { min: 0, max: 5, concurrency: 10, idleMilliseconds: 300_000 };

/** One router, whose pods have these many open requests. A negative number stands for a quiet pod that drains. */
function loadOf(now: number, open: number[], idleMilliseconds = 0): Load {
  const pods = open.map((count, index) => [`p${index}`, { open: Math.max(0, count), draining: count < 0 }] as const);
  const total = pods.reduce((sum, [, pod]) => sum + pod.open, 0);
  return {
    now,
    replicas: open.length,
    pods: pods.map(([name, { draining }]) => ({ name, isDraining: draining })),
    reports: [{ open: total, idleMilliseconds, pods: Object.fromEntries(pods) }],
    isComplete: true,
  };
}

test('it grows at once, up to max, and keeps that size for a minute', () => {
  expect(scaleByRequests(SCALE, loadOf(0, [500]), undefined).replicas).toBe(5);
  const { replicas, demand } = scaleByRequests(SCALE, loadOf(0, [25]), undefined);
  expect(replicas).toBe(3);
  expect(scaleByRequests(SCALE, loadOf(59_000, [1, 0, 0]), demand)).toMatchObject({ replicas: 3, draining: [] });
  expect(scaleByRequests(SCALE, loadOf(61_000, [0, 1, 0]), demand)).toMatchObject({
    replicas: 3,
    draining: ['p0', 'p2'],
  });
  expect(scaleByRequests(SCALE, loadOf(61_250, [-1, 1, -1]), demand).replicas).toBe(1);
});

test('the last pod goes only after idleAfter, and not while a router is silent', () => {
  const none: Demand = new Map();
  expect(scaleByRequests(SCALE, loadOf(0, [0], 299_000), none)).toMatchObject({ replicas: 1, draining: [] });
  expect(scaleByRequests(SCALE, loadOf(0, [0], 300_000), none)).toMatchObject({ replicas: 1, draining: ['p0'] });
  expect(scaleByRequests(SCALE, loadOf(0, [-1], 300_000), none).replicas).toBe(0);
  expect(scaleByRequests(SCALE, { ...loadOf(0, [-1], 300_000), isComplete: false }, none).replicas).toBe(1);
});

test('whichever marked pods Kubernetes then removes, none has a request or can get one', async () => {
  const pod = fc.record({ open: fc.nat(3), isMarked: fc.boolean(), isSeen: fc.boolean() });
  const property = fc.property(fc.array(pod, { maxLength: 8 }), fc.nat(2), fc.boolean(), (all, min, isIdle) => {
    const load = loadOf(
      0,
      all.map(({ open }) => open),
      isIdle ? 1e6 : 0,
    );
    for (const [index, { isMarked, isSeen }] of all.entries()) {
      load.pods[index].isDraining = isMarked;
      load.reports[0].pods[`p${index}`].draining = isMarked && isSeen;
    }
    const { replicas } = scaleByRequests({ ...SCALE, min }, load, new Map());
    expect(replicas).toBeGreaterThanOrEqual(min);
    if (replicas >= all.length) return;
    const marked = all.filter(({ isMarked }) => isMarked);
    expect(marked.length).toBeGreaterThanOrEqual(all.length - replicas);
    expect(marked.filter(({ open, isSeen }) => open > 0 || !isSeen)).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
