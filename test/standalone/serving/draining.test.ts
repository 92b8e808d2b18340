import { useDefaultKubeProxy } from '../../support/default-proxy.ts';
import { consistently, eventually, expect, IMAGES, test } from '../../support/index.ts';
import { startLoad } from '../../support/load.ts';
import { runningBuild } from '../../support/releases.ts';
import { patient, sleepy, untilRouted } from '../../support/routing.ts';
import { livePods, release, untilSays } from '../../support/serving.ts';
import { applyInvocation, callsTo, outcomeOf, witness } from '../../support/witness.ts';

useDefaultKubeProxy();

const NO_BAKE = { rollout: { bake: '0s' } };
const IGNORING_PYTHON = `import http.server, signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
http.server.HTTPServer(('', 8080), http.server.SimpleHTTPRequestHandler).serve_forever()`;

/** As most servers do, it exits at SIGTERM whatever is open. */
function abrupt(text: string, deploy: object) {
  const spec = patient(text, deploy, NO_BAKE);
  spec.source.inline['server.js'] += "process.on('SIGTERM', () => process.exit());";
  return spec;
}

test.concurrent.for([
  ['a request and a stream', (text: string) => patient(text, {}, NO_BAKE), ['/', '/stream'], false],
  ['a routed request to a server that exits at once', (text: string) => abrupt(text, sleepy('5m')), ['/'], false],
  ['an Invocation of a server that exits at once', (text: string) => abrupt(text, {}), [], true],
] as const)('a replaced pod finishes what is open for 55 s: %s', async ([, specOf, paths, isInvoked], { ns }) => {
  await release(ns, specOf('old'));
  await ('autoscale' in specOf('').deploy ? untilRouted(ns, 'old') : untilSays(ns, 'old'));
  const [{ metadata }] = await livePods(ns);
  const answers = Promise.all(paths.map((path) => ns.call('hello', { path: `${path}?wait=55000`, timeout: 90_000 })));
  if (isInvoked) await applyInvocation(ns, 'long', { function: 'hello', path: '/?wait=55000', timeout: '90s' });
  await eventually(async () =>
    expect((await ns.kubectl('logs', metadata.name)).match(/wait=/g)).toHaveLength(paths.length || 1),
  );
  await release(ns, specOf('new'));
  await untilSays(ns, 'new');

  for (const { body } of await answers) expect(body).toMatch(/old$/);
  if (isInvoked)
    expect(await outcomeOf(ns, 'long', 90_000)).toMatchObject({ phase: 'Succeeded', attempts: 1, body: 'old' });
  await eventually(async () => !(await ns.find('Pod', metadata.name)), { timeout: 20_000 });
});

test.concurrent.for([
  ['a Node server', 'server.js', "require('http').createServer().listen(8080); process.on('SIGTERM', () => {});"],
  ['any other', 'main.py', IGNORING_PYTHON],
])('%s that ignores its signal goes long before drainTimeout', async ([, file, code], { ns }) => {
  const spec = (version: number) => ({ source: { inline: { [file]: code, version: `${version}` } }, ...NO_BAKE });
  await release(ns, spec(1));
  const [{ metadata }] = await livePods(ns);
  await release(ns, spec(2));
  await eventually(async () => !(await ns.find('Pod', metadata.name)), { timeout: 150_000 });
});

test.concurrent('a prebuilt image that has a request open is given drainTimeout', async ({ ns }) => {
  const spec = (text: string) => ({
    image: IMAGES.node,
    deploy: { command: ['node', '-e', patient(text).source.inline['server.js']] },
    ...NO_BAKE,
  });
  await release(ns, spec('old'));
  await untilSays(ns, 'old');
  const [{ metadata }] = await livePods(ns);
  const answer = ns.call('hello', { path: '/?wait=55000', timeout: 90_000 });
  await eventually(async () => (await ns.kubectl('logs', metadata.name)).includes('wait='));
  await release(ns, spec('new'));
  expect((await answer).body).toBe('old');
  await ns.kubectl('delete', 'pod', metadata.name, '--force');
});

test.concurrent('kept-alive connections last until a release, and then move during its bake', async ({ ns }) => {
  await release(ns, patient('one'));
  await using load = await startLoad(ns, 'hello', { clients: 1, pause: 100 });
  await new Promise((resolve) => setTimeout(resolve, 5000));
  expect(await load.stop()).toMatchObject({ failures: [], keptConnections: 1 });

  await using during = await startLoad(ns, 'hello', { clients: 1, pause: 100 });
  await release(ns, patient('two', {}, { rollout: { bake: '10m' } }));
  await during.untilAnswer('two');
  expect((await during.stop()).failures).toEqual([]);
});

test.concurrent('old and new pods are both selected for rollout.overlap', async ({ ns }) => {
  const addresses = async () => (await ns.list('EndpointSlice')).flatMap(({ endpoints }) => endpoints ?? []).length;
  await release(ns, patient('one'));
  await ns.applyFunction('hello', patient('two', {}, { rollout: { overlap: '10s' } }));
  await eventually(async () => (await addresses()) === 2);
  await consistently(async () => expect(await addresses()).toBe(2), { timeout: 3000, interval: 500 });
  await ns.waitForPhase('hello', 'Ready');
  await eventually(async () => (await addresses()) === 1);
  await untilSays(ns, 'two');
});

test.concurrent('a scheduled job that outlasts its timeout never overlaps itself', async ({ ns }) => {
  const schedules = [
    { name: 'slow', cron: '@every 2s', path: '/hold', timeout: '1s' },
    { name: 'quick', cron: '@every 3s' },
  ];
  await release(ns, witness({}, { schedules }));
  await eventually(async () => (await callsTo(ns, 'hello', '/hold')).length > 0);
  await consistently(async () => expect(await callsTo(ns, 'hello', '/hold')).toHaveLength(1), {
    timeout: 6000,
    interval: 1000,
  });
  await ns.waitFor('hello', ({ status }) => status.scheduleRuns[1].lastPhase && status.scheduleRuns[1].next);
  expect(await ns.funcflow('status', 'hello')).toMatch(/slow +none yet.*\nquick +Succeeded \w+ ago +20\d\d-/);
});

test.concurrent("builds and pods meet a LimitRange's minimums", async ({ ns }) => {
  const limits = [
    {
      type: 'Container',
      min: { cpu: '50m', memory: '300Mi' },
      max: { memory: '1Gi' },
      maxLimitRequestRatio: { memory: '2' },
    },
  ];
  await ns.apply({ kind: 'LimitRange', metadata: { name: 'sizes' }, spec: { limits } });
  const spec = patient('hi');
  Object.assign(spec.source.inline, { 'package.json': '{"scripts":{"build":"true"}}' });
  await release(ns, spec);
  await untilSays(ns, 'hi');
});

test('a function answers in time while every build slot keeps the node busy', async ({ ns }) => {
  await release(ns, patient('hi'));
  await untilSays(ns, 'hi');
  const build = 'echo "build in a loop"; for n in 1 2; do yes >/dev/null & done; sleep 60';
  const inline = { 'server.js': '', 'package.json': JSON.stringify({ scripts: { build } }) };
  const names = ['a', 'b', 'c', 'd'];
  for (const name of names) await ns.applyFunction(name, { source: { inline } });
  for (const name of names) await runningBuild(ns, name);
  // Five seconds is what its liveness probe allows.
  await consistently(async () => (await ns.call('hello', { timeout: 5000 })).body === 'hi', { timeout: 20_000 });
});
