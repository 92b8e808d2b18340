import { consistently, eventually, expect, Repo, temporal, test } from '../support/index.ts';
import {
  activitiesOf,
  atRest,
  heldBuild,
  historyOf,
  namesOf,
  ready,
  releaseBuild,
  runningBuild,
  server,
  untilPageSays,
} from '../support/releases.ts';

test.concurrent(
  'a commit is released in five named steps, and each later change costs only its own',
  async ({ ns }) => {
    const repo = await Repo.create({}, { from: 'examples/node' });
    const spec = {
      source: { git: { url: repo.url, interval: '1s' } },
      invoke: { data: '{"name":"Ada"}', expect: { bodyContains: 'Ada' } },
    };
    await ns.applyFunction('hello', spec);
    let fn = await ns.waitForPhase('hello', 'Ready');
    expect(fn.status).toMatchObject({
      commit: repo.head,
      url: `http://hello.${ns.name}.svc`,
      readyReplicas: 1,
      invoke: { statusCode: 200 },
    });
    expect(fn.status.image).toMatch(/@sha256:/);
    expect(await activitiesOf(await ns.get('Release', 'hello-1'))).toEqual([
      'clone',
      'build',
      'push',
      'deploy',
      'invoke',
      'promote',
    ]);
    expect((await ns.call('hello')).body).toContain('Hello, world!');
    expect(await ns.kubectl('get', 'fn')).toMatch(/READY +PHASE +COMMIT +URL +AGE\nhello +True +Ready +\w{7} +http/);

    await repo.commit({ 'index.js': "exports.handle = () => ({ said: `Ada's ${process.env.GREETING}` });" });
    await ns.waitFor('hello', ({ status }) => status.commit === repo.head && status.phase === 'Ready');
    const jobsCreated = (await ns.list('Event')).filter(
      ({ involvedObject, reason }) => involvedObject.kind === 'Job' && reason === 'SuccessfulCreate',
    );
    expect(jobsCreated).toHaveLength(1);

    await ns.applyFunction('hello', { ...spec, deploy: { env: [{ name: 'GREETING', value: 'hi' }] } });
    // This must not pass on the Ready of the previous spec.
    await ns.kubectl('wait', 'fn/hello', '--for=condition=Ready', '--timeout=100s');
    fn = await ns.get('Function', 'hello');
    expect(fn.status.attempt).toMatchObject({ number: 3, outcome: 'Succeeded', plan: ['deploy', 'invoke', 'promote'] });
    await eventually(async () => expect((await ns.call('hello')).body).toContain("Ada's hi"));
  },
);

test.concurrent('a bad release is undone and explained, while the last good one answers', async ({ ns }) => {
  const apply = (inline: object, deploy = {}) => ns.applyFunction('hello', { source: { inline }, deploy, invoke: {} });
  await apply({ 'server.js': server('good') });
  await ns.waitForPhase('hello', 'Ready');
  const serving = await namesOf(ns, 'Deployment', 'hello');

  const faults: [object, object, string[]][] = [
    [
      { 'server.js': '', 'package.json': '{"dependencies":{"left":"not a version"}}' },
      {},
      ['failed at build', 'npm error'],
    ],
    [
      { 'server.js': "console.log('still warming up'); setInterval(() => {}, 1000)" },
      { timeout: '15s' },
      ['failed at deploy', 'deploy.timeout', 'still warming up'],
    ],
    [{ 'server.js': server('wrong', 500) }, {}, ['failed at invoke', 'answered 500', 'started wrong']],
  ];
  for (const [inline, deploy, words] of faults) {
    await apply(inline, deploy);
    await ns.waitForPhase('hello', 'Failed');
    const description = await ns.kubectl('describe', 'fn/hello');
    for (const word of words) expect(description).toContain(word);
    expect(await namesOf(ns, 'Deployment', 'hello')).toEqual(serving);
    expect(await namesOf(ns, 'Job', 'hello')).toEqual([]);
    expect((await ns.call('hello')).body).toBe('good');
  }

  await apply({ 'server.js': server('good') });
  await ns.waitForPhase('hello', 'Ready');
  expect(await namesOf(ns, 'Deployment', 'hello')).toEqual(serving);
  await eventually(async () => expect(await namesOf(ns, 'Pod', 'hello')).toHaveLength(1));
});

test.concurrent('cancel removes a running build, and retry takes the Function to Ready', async ({ ns }) => {
  await ns.applyFunction('hello', { source: { inline: heldBuild('built') } });
  await runningBuild(ns, 'hello');
  await ns.signal('hello', 'cancel');
  expect(ready(await ns.waitForPhase('hello', 'Cancelled')).status).toBe('False');
  expect(await namesOf(ns, 'Job', 'hello')).toEqual([]);
  await eventually(async () => expect(await namesOf(ns, 'Pod', 'hello')).toEqual([]));

  await ns.signal('hello', 'retry');
  await releaseBuild(ns, await runningBuild(ns, 'hello'));
  await ns.waitForPhase('hello', 'Ready');
  expect((await ns.call('hello')).body).toBe('built');
});

test.concurrent(
  'a quiet Function costs nothing, a deleted one leaves nothing, and its namesake starts fresh',
  async ({ ns }) => {
    await ns.applySecret('settings', { SUFFIX: '!' });
    await ns.applyFunction('hello', {
      source: { inline: { 'server.js': server('first') } },
      deploy: { envFrom: [{ secretRef: { name: 'settings' } }] },
    });
    await ns.waitForPhase('hello', 'Ready');
    await untilPageSays((await atRest(ns, 'hello')).status.workflowId, '### Ready');
    const events = (await historyOf(await atRest(ns, 'hello'))).length;
    await ns.patch('Function', 'hello', { metadata: { labels: { team: 'a' } } });
    await ns.patch('Secret', 'settings', { metadata: { labels: { team: 'a' } } });
    const fn = await ns.get('Function', 'hello');
    await consistently(async () =>
      expect((await ns.get('Function', 'hello')).metadata.resourceVersion).toBe(fn.metadata.resourceVersion),
    );
    expect(await historyOf(fn)).toHaveLength(events);

    await ns.delete('Secret', 'settings');
    await ns.kubectl('delete', 'fn/hello', '--timeout=60s');
    await eventually(async () => {
      for (const kind of ['Release', 'Deployment', 'Service', 'ControllerRevision', 'Job', 'Pod'])
        expect(await namesOf(ns, kind, 'hello')).toEqual([]);
      expect(await temporal('workflow', 'describe', '--workflow-id', fn.status.workflowId)).toMatch(/COMPLETED/);
    });

    await ns.applyFunction('hello', { source: { inline: { 'server.js': server('second') } } });
    await ns.waitForPhase('hello', 'Ready');
    await ns.kubectl('delete', 'fn/hello');
    await ns.applyFunction('hello', { source: { inline: { 'server.js': server('third') } } });
    const { status } = await ns.waitForPhase('hello', 'Ready');
    expect(status.releases).toMatchObject([{ number: 1, trigger: 'Created' }]);
    await eventually(async () => expect((await ns.call('hello')).body).toBe('third'));
  },
);

test.concurrent('a namespace that is deleted during a build goes, with its workflow', async ({ ns }) => {
  await ns.applyFunction('hello', { source: { inline: heldBuild('never') } });
  await runningBuild(ns, 'hello');
  const { status } = await ns.get('Function', 'hello');
  await ns.remove();
  await eventually(async () => expect(await ns.find('Namespace', ns.name)).toBeUndefined(), {
    timeout: 180_000,
    interval: 500,
  });
  await eventually(async () =>
    expect(await temporal('workflow', 'describe', '--workflow-id', status.workflowId)).toMatch(/COMPLETED/),
  );
});

test.concurrent('an invalid Function is refused when it is applied, with the field and the rule', async ({ ns }) => {
  const git = (fields: object) => ({ source: { git: { url: 'https://git.example.com/a.git', ...fields } } });
  const cases: [string, object, RegExp][] = [
    ['a', {}, /spec.*set either source or image/],
    ['a', { ...git({}), image: 'a' }, /spec.*set either source or image/],
    ['a.b', { image: 'a' }, /metadata.name also names a Service/],
    ['1a', { image: 'a' }, /must start with a letter/],
    ['a'.repeat(64), { image: 'a' }, /at most 63/],
    ['a', git({ url: 'file:///etc' }), /spec.source.git.url.*must be an https/],
    ['a', git({ path: '../up' }), /spec.source.git.path.*inside the repository/],
    ['a', git({ interval: 'often' }), /spec.source.git.interval.*duration such as/],
    ['a', { image: 'a', deploy: { timeout: '0s' } }, /spec.deploy.timeout.*above zero/],
    [
      'a',
      { image: 'a', deploy: { autoscale: { min: 3, max: 2 } } },
      /spec.deploy.autoscale.*min must not be above max/,
    ],
    ['a', { image: 'a', deploy: { replicas: -1 } }, /spec.deploy.replicas/],
  ];
  for (const [name, spec, message] of cases) await expect(ns.applyFunction(name, spec)).rejects.toThrow(message);
});
