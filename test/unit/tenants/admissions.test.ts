import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Admissions } from '../../../lib/temporal/admissions.ts';

test('a namespace waits only for its own Invocations, and each gets one turn, in order', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const steps = fc.array(fc.constantFrom('a', 'a', 'a', 'b', 'finish'), { maxLength: 80, size: 'max' });
  await fc.assert(
    fc.asyncProperty(steps, async (all) => {
      const [asked, admitted]: string[][] = [[], []];
      const running = new Set<string>();
      const start = (key: string) => (admitted.push(key), running.add(key));
      const admissions = new Admissions(8, start);
      const within = (namespace: string, keys: Iterable<string>) => [...keys].filter((key) => key[0] === namespace);
      for (const [index, step] of all.entries()) {
        if (step === 'finish') {
          const [oldest] = running;
          if (running.delete(oldest)) admissions.release(oldest);
          continue;
        }
        const key = `${step}/${index}`;
        const hasRoom = within(step, running).length < 8;
        asked.push(key);
        expect(admissions.admit(key)).toBe(hasRoom);
        if (hasRoom) start(key);
      }
      vi.runAllTimers();
      for (const namespace of 'ab') expect(within(namespace, admitted)).toEqual(within(namespace, asked));
    }),
    { seed: 1 },
  );
});

test('a long queue keeps to its spacing, and a short one does not', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const starts: number[] = [];
  const start = (key: string) => {
    starts.push(performance.now());
    setTimeout(() => admissions.release(key), 1);
  };
  const admissions = new Admissions(2, start, (_, waiting) => (waiting > 2 ? 100 : 0));
  for (const key of 'abcdefg') if (admissions.admit(`one/${key}`)) start(`one/${key}`);
  vi.runAllTimers();
  expect(starts.map((at) => Math.round((at - starts[0]) / 100))).toEqual([0, 0, 1, 2, 3, 3, 3]);
});
