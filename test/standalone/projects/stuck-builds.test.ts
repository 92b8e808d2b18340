import { onTestFinished } from 'vitest';
import { BUILD_ONLY, released, stalled } from '../../support/building/index.ts';
import { eventually, expect, Namespace, test } from '../../support/index.ts';
import { enforce } from '../../support/policies.ts';
import { server } from '../../support/releases.ts';

const building = (script: string, rest: object = BUILD_ONLY) => ({
  source: { inline: { 'server.js': server('hi'), 'package.json': JSON.stringify({ scripts: { build: script } }) } },
  ...rest,
});

test('builds that cannot be scheduled say so, and hold up no other', async ({ ns }) => {
  const other = await Namespace.create();
  onTestFinished(() => other.remove());
  const nowhere = { deploy: { enabled: false, nodeSelector: { pool: 'none' } } };
  const names = ['a', 'b', 'c', 'd'];
  for (const name of names) await ns.applyFunction(name, building('true', nowhere));
  await eventually(async () => expect(await ns.list('Pod')).toHaveLength(names.length));
  await other.applyFunction('app', building('true'));
  await released(other, 'app');
  for (const name of names) await ns.waitFor(name, ({ status }) => /unschedulable.*selector/.test(status.message));
});

test('a build that passes its disk limit stalls with that cause', async ({ ns }) => {
  const build = { resources: { limits: { 'ephemeral-storage': '10Mi' } } };
  await ns.applyFunction('app', building('head -c 50000000 /dev/urandom >big; sleep 300', { ...BUILD_ONLY, build }));
  expect(await stalled(ns, 'app')).toMatchObject({ attempts: 1, message: expect.stringContaining('disk limit') });
});

test("a policy that refuses pods/exec stalls a build, in the policy's words", async ({ ns }) => {
  await enforce(ns, { operation: 'CONNECT', resource: 'pods/exec', message: 'no shells here' });
  await ns.applyFunction('app', building('true'));
  expect(await stalled(ns, 'app')).toMatchObject({
    reason: 'ExecRefused',
    message: expect.stringContaining('no shells here'),
  });
});
