import { BUILD_ONLY, buildLog, released, server } from '../../support/building/index.ts';
import { pkg } from '../../support/building/node.ts';
import { builderOf, expectWarmLikeCold, npmSubject, untilCacheIsSaved } from '../../support/building/warm.ts';
import { eventually, expect, test, type Namespace } from '../../support/index.ts';

const project = (text: string) => ({
  inline: {
    ...pkg({ dependencies: { ms: '2.1.3' }, scripts: { postinstall: 'echo hook ran' } }),
    ...server(`'${text}'`),
  },
});
const untilNoBuilder = (ns: Namespace) => eventually(async () => expect(await ns.list('Job')).toEqual([]));

test.concurrent('a warm build gives the files of a build from nothing', { timeout: 600_000 }, async ({ ns }) => {
  await expectWarmLikeCold(ns, await npmSubject(), 1);
});

test.concurrent('a hook reruns alone, in the same builder or in one that starts on its cache', async ({ ns }) => {
  async function build(number: number) {
    await ns.applyFunction('app', { source: project(`${number}`), ...BUILD_ONLY });
    await released(ns, 'app', number);
    return { log: await buildLog(ns, 'app', number), job: await builderOf(ns, 'app') };
  }
  const [first, second] = [await build(1), await build(2)];
  expect(first.log).toMatch(/added 1 package[^]*hook ran/);
  expect(second.job.metadata.uid).toBe(first.job.metadata.uid);

  const cache = await untilCacheIsSaved(ns, 'app', 2);
  await ns.delete('Job', first.job.metadata.name);
  const third = await build(3);
  expect(third.job.spec.template.spec.containers[0].image).toBe(cache);
  for (const { log } of [second, third]) expect(log).toMatch(/^(?![^]*added)[^]*hook ran/);

  await ns.signal('app', 'rebuild');
  await released(ns, 'app', 4);
  expect(await buildLog(ns, 'app', 4)).toContain('added 1 package');
  expect((await builderOf(ns, 'app')).metadata.uid).not.toBe(third.job.metadata.uid);
});

test.concurrent('a builder goes with a Secret that it was given, and when its room is needed', async ({ ns }) => {
  await ns.applySecret('packages', { '.npmrc': 'fund=false' });
  const build = { packagesSecretRef: { name: 'packages' } };
  await ns.applyFunction('app', { source: project('1'), build, ...BUILD_ONLY });
  await released(ns, 'app');
  expect(await builderOf(ns, 'app')).toBeDefined();
  await ns.applySecret('packages', { '.npmrc': 'audit=false' });
  await untilNoBuilder(ns);

  await ns.apply({ kind: 'ResourceQuota', metadata: { name: 'one' }, spec: { hard: { pods: '1' } } });
  await ns.applyFunction('app', { source: project('2'), build });
  expect((await released(ns, 'app', 2)).status.readyReplicas).toBe(1);
  await untilNoBuilder(ns);
});
