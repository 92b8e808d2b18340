import { onTestFinished } from 'vitest';
import {
  consistently,
  crane,
  IMAGES,
  REGISTRY,
  eventually,
  expect,
  Repo,
  run,
  services,
  system,
  temporal,
  test,
  type Namespace,
} from '../../support/index.ts';
import { deleteOperatorPod, operatorIsReady, processesOf, readiness, wipeTemporal } from '../../support/operator.ts';
import {
  atRest,
  heldBuild,
  historyOf,
  namesOf,
  pageOf,
  ready,
  releaseBuild,
  runningBuild,
  server,
  untilPageSays,
} from '../../support/releases.ts';
import { mortal } from '../../support/serving.ts';

const inline = (text: string) => ({ source: { inline: { 'server.js': server(text) } } });

async function snapshot(ns: Namespace) {
  const objects = await Promise.all(['Function', 'Deployment', 'Service', 'Pod', 'Job'].map((kind) => ns.list(kind)));
  return objects.flat().map(({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`);
}

test('with the registry down, status shows the attempts and the cause, and the release then finishes', async ({
  ns,
}) => {
  // The base images go down with it. A first release pins those, so that it is the push that meets the outage.
  await ns.applyFunction('hello', inline('first'));
  await ns.waitForPhase('hello', 'Ready');
  await services.stop('registry');
  onTestFinished(() => services.start('registry'));
  await ns.applyFunction('hello', inline('second'));
  const fn = await ns.waitFor('hello', ({ status }) => status.attempt?.attempts >= 2);
  expect(ready(fn)).toMatchObject({
    reason: 'RegistryUnavailable',
    message: expect.stringMatching(/attempt \d+: .*(ECONNREFUSED|connection refused)/),
  });
  await services.start('registry');
  await ns.waitFor('hello', ({ status }) => status.serving === 2);
  await eventually(async () => expect((await ns.call('hello')).body).toBe('second'));
});

test('a short outage while a prebuilt image is read is waited out, so it runs pinned and on its port', async ({
  ns,
}) => {
  const image = `${REGISTRY}/${ns.name}/prebuilt:1`;
  const program = encodeURIComponent("require('http').createServer((_, response) => response.end('hi')).listen(9000)");
  await crane(
    'mutate',
    IMAGES.node,
    '-t',
    image,
    '--entrypoint=node',
    '--cmd=-e,eval(decodeURIComponent(process.env.PROGRAM))',
    `--env=PROGRAM=${program}`,
    '--exposed-ports=9000/tcp',
  );
  await services.stop('registry');
  onTestFinished(() => services.start('registry'));
  await ns.applyFunction('hello', { image });
  await ns.waitFor('hello', ({ status }) => status.attempt?.attempts >= 4);
  await services.start('registry');
  expect((await ns.waitForPhase('hello', 'Ready')).status.image).toContain('@sha256:');
  await eventually(async () => expect((await ns.call('hello')).body).toBe('hi'));
});

test("the Service moves only once Kubernetes' controllers know that the new pods are ready", async ({ ns }) => {
  await ns.applyFunction('hello', inline('one'));
  await ns.waitForPhase('hello', 'Ready');
  const selector = async () => (await ns.get('Service', 'hello')).spec.selector;
  const before = await selector();
  const probes = { readiness: { exec: { command: ['test', '-e', '/tmp/go'] } } };
  await ns.applyFunction('hello', { ...inline('two'), deploy: { probes } });
  const newPod = async () => (await ns.list('Pod', 'funcflow.dev/release=2'))[0]!;
  const { name } = (await eventually(async () => (await newPod()) ?? false)).metadata;

  await services.stop('controller-manager');
  onTestFinished(() => services.start('controller-manager'));
  await eventually(() => ns.kubectl('exec', name, '--', 'touch', '/tmp/go'));
  await eventually(async () => (await newPod()).status.containerStatuses[0].ready);
  await consistently(async () => expect(await selector()).toEqual(before));
  await services.start('controller-manager');
  await ns.waitForPhase('hello', 'Ready');
  await eventually(async () => expect((await ns.call('hello')).body).toBe('two'));
});

test("after Temporal's database is wiped, nothing is rebuilt or restarted, and what was decided holds", async ({
  ns,
}) => {
  await ns.applyFunction('scheduled', { ...inline('one'), schedules: [{ name: 'yearly', cron: '@yearly' }] });
  await ns.applyFunction('cancelled', { source: { inline: heldBuild('never') } });
  for (const text of ['one', 'two']) {
    await ns.applyFunction('rolled', inline(text));
    await ns.waitForPhase('rolled', 'Ready');
  }
  await ns.signal('rolled', 'rollback');
  await ns.signal('cancelled', 'cancel');
  await ns.waitForPhase('rolled', 'RolledBack');
  await ns.waitForPhase('cancelled', 'Cancelled');
  // An operator that has just started holds replaced pods for a minute, so this test comes before any restart.
  await eventually(async () => expect(await ns.list('Pod')).toHaveLength(2), { timeout: 120_000 });
  await ns.waitForPhase('scheduled', 'Ready');
  await Promise.all(['scheduled', 'rolled', 'cancelled'].map((name) => atRest(ns, name)));
  const before = await snapshot(ns);

  await wipeTemporal(await processesOf('temporal'));

  await eventually(
    async () => {
      for (const name of ['rolled', 'cancelled', 'scheduled']) {
        const fn = await ns.get('Function', name);
        expect(await pageOf(fn.status.workflowId)).toContain(`### ${fn.status.phase}`);
      }
      await temporal('schedule', 'describe', '--schedule-id', `local/${ns.name}/scheduled/schedule/yearly`);
    },
    { timeout: 120_000, interval: 1000 },
  );
  expect(await snapshot(ns)).toEqual(before);
  expect((await ns.call('rolled')).body).toBe('one');
});

test("deleting the operator's pod repeats no build, and disturbs no Function at rest", async ({ ns }) => {
  await ns.applyFunction('resting', inline('resting'));
  await ns.applyFunction('hello', { source: { inline: heldBuild('built') } });
  const pod = await runningBuild(ns, 'hello');
  await ns.waitForPhase('resting', 'Ready');
  const resting = await atRest(ns, 'resting');
  await untilPageSays(resting.status.workflowId, '### Ready');
  const events = (await historyOf(resting)).length;

  await deleteOperatorPod();
  await releaseBuild(ns, pod);
  expect((await ns.waitForPhase('hello', 'Ready')).status.serving).toBe(1);
  const log = await ns.funcflow('logs', '--build', 'hello');
  expect(log.match(/^build in .*/gm)).toEqual([`build in ${pod.metadata.name}`]);
  expect((await ns.get('Function', 'resting')).metadata.resourceVersion).toBe(resting.metadata.resourceVersion);
  expect(await eventually(() => historyOf(resting))).toHaveLength(events);
});

test('while Temporal is down, readiness says so, functions serve and a bake protects; then the backlog is released', async ({
  ns,
}) => {
  await operatorIsReady();
  await ns.applyFunction('hello', inline('one'));
  await ns.waitForPhase('hello', 'Ready');
  for (const text of ['good', 'bad']) {
    await ns.applyFunction('baking', mortal(text));
    await ns.waitForPhase('baking', 'Ready');
  }
  const [frozen] = await processesOf('temporal');
  process.kill(frozen, 'SIGSTOP');
  try {
    await ns.applyFunction('hello', inline('two'));
    await expect(ns.call('baking', { path: '/die' })).rejects.toThrow();
    await eventually(async () => expect((await ns.call('baking', { timeout: 1000 })).body).toBe('good'));
    await eventually(async () =>
      expect(await readiness()).toMatchObject({ status: 503, body: expect.stringContaining('Temporal is down') }),
    );
    await new Promise((resolve) => setTimeout(resolve, Number(process.env.TEMPORAL_OUTAGE_SECONDS ?? 0) * 1000));
    expect((await ns.call('hello')).body).toBe('one');
  } finally {
    process.kill(frozen, 'SIGCONT');
  }
  await ns.waitForPhase('hello', 'Ready');
  await eventually(async () => expect((await ns.call('hello')).body).toBe('two'));
  await operatorIsReady();
}, 600_000);

test('with the work disk full, status says so, and the release finishes once there is room', async ({ ns }) => {
  const repo = await Repo.create({ 'server.js': server('hello') });
  // A small file system over the work folder stands in for the disk, so that filling it harms nothing else.
  const [operator] = await processesOf('operator');
  const inOperator = (...command: string[]) =>
    system.kubectl('exec', 'deployment/funcflow', '--container=operator', '--', ...command);
  await run(['mount', `--namespace=${operator}`, '-t', 'tmpfs', '-o', 'size=4m,mode=777', 'tmpfs', '/tmp/funcflow']);
  onTestFinished(async () => {
    await deleteOperatorPod();
    await operatorIsReady();
  });
  await inOperator('sh', '-c', 'head -c 5000000 /dev/zero >/tmp/funcflow/filler; true');

  await ns.applyFunction('hello', { source: { git: { url: repo.url } } });
  await ns.waitFor('hello', (fn) => ready(fn)?.reason === 'DiskFull');
  await inOperator('rm', '/tmp/funcflow/filler');
  await ns.waitForPhase('hello', 'Ready');
  expect(await namesOf(ns, 'Deployment', 'hello')).toHaveLength(1);
});
