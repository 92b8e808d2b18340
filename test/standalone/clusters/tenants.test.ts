import { onTestFinished } from 'vitest';
import { released, server } from '../../support/building/index.ts';
import { eventually, expect, Namespace, test } from '../../support/index.ts';
import { heldBuild, ready, runningBuild } from '../../support/releases.ts';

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
  expect((await noisy.get('Invocation', `call-${FLOOD - 1}`)).status.message).toContain('Waiting for its turn');
  await invoke(ns, 'call');
  await eventually(async () => expect(await succeeded(ns)).toBe(1));
  expect((await succeeded(noisy)) - before).toBeLessThan(FLOOD / 5);
  await eventually(async () => expect(await succeeded(noisy)).toBe(FLOOD), { timeout: 180_000, interval: 2000 });
});

test("builds that hang in every slot hold up only their own namespace's, which says so", async ({ ns }) => {
  const noisy = await Namespace.create();
  onTestFinished(() => noisy.remove());
  for (const name of ['a', 'b', 'c', 'd']) await noisy.applyFunction(name, { source: { inline: heldBuild(name) } });
  for (const name of ['a', 'b', 'c', 'd']) await runningBuild(noisy, name);
  await noisy.applyFunction('late', { source: { inline: heldBuild('late') } });
  await noisy.waitFor('late', (fn) => ready(fn).reason === 'BuildQueued');

  const manifest = JSON.stringify({ scripts: { build: 'true' } });
  await ns.applyFunction('app', { source: { inline: { ...server("'hi'"), 'package.json': manifest } } });
  await ns.waitForPhase('app', 'Ready', { timeout: 60_000 });
});
