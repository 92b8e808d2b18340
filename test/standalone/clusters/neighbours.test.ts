import { onTestFinished } from 'vitest';
import { released, server } from '../../support/building/index.ts';
import { eventually, expect, Namespace, test } from '../../support/index.ts';

const FLOOD = 500;

test("a flood of Invocations does not hold up another namespace's call", async ({ ns }) => {
  const noisy = await Namespace.create();
  onTestFinished(() => noisy.remove());
  for (const one of [ns, noisy]) await one.applyFunction('app', { source: { inline: server("'hi'") } });
  for (const one of [ns, noisy]) await released(one, 'app');
  const invoke = (one: Namespace, name: string) =>
    one.apply({ kind: 'Invocation', metadata: { name }, spec: { function: 'app' } });
  const succeeded = async (one: Namespace) =>
    (await one.list('Invocation')).filter(({ status }) => status.phase === 'Succeeded').length;

  await Promise.all(Array.from({ length: FLOOD }, (_, index) => invoke(noisy, `call-${index}`)));
  const before = await succeeded(noisy);
  expect(before).toBeLessThan(FLOOD / 2);
  await invoke(ns, 'call');
  await eventually(async () => expect(await succeeded(ns)).toBe(1));
  expect((await succeeded(noisy)) - before).toBeLessThan(FLOOD / 5);
  await eventually(async () => expect(await succeeded(noisy)).toBe(FLOOD), { timeout: 180_000, interval: 2000 });
});
