import { onTestFinished } from 'vitest';
import { installChart } from '../../../src/sandbox/install.ts';
import { answer, released, server } from '../../support/building/index.ts';
import { expect, REGISTRY, test } from '../../support/index.ts';
import { sandbox } from '../../support/sandbox.ts';

test('images can have flat names, and nodes can pull them from another host', async ({ ns }) => {
  const pullHost = `localhost:${sandbox.assertRunning().ports.registry}`;
  await installChart(sandbox, ['--set=registryLayout=flat', `--set=registryPullHost=${pullHost}`]);
  onTestFinished(() => installChart(sandbox));
  await ns.applyFunction('app', { source: { inline: server("'hi'") } });
  const { status } = await released(ns, 'app');
  expect(status.image.split('@')[0]).toBe(`${REGISTRY}/functions/${ns.name}_app`);
  expect((await ns.list('Pod'))[0].spec.containers[0].image).toBe(status.image.replace(REGISTRY, pullHost));
  expect(await answer(ns, 'app')).toBe('hi');
});
