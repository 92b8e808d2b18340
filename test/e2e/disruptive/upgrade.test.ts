// One story, in order: Functions that format 1 left are taken up by today's operator, and then by a later one.
import { afterAll, beforeAll } from 'vitest';
import {
  consistently,
  eventually,
  expect,
  installOperator,
  kubectl,
  Namespace,
  Repo,
  system,
  temporal,
  test,
} from '../../support/index.ts';
import { podRuns } from '../../support/install/functions.ts';
import { installCommit, laterVersion } from '../../support/install/versions.ts';
import {
  heldBuild,
  releaseBuild,
  runningBuild,
  server,
  untilPageSays,
  untilWorkflowIs,
} from '../../support/releases.ts';
import { applyInvocation, callsTo, outcomeOf, witness } from '../../support/witness.ts';

const FORMAT_1 = '461be7a';
const SERVING = 'funcflow.dev/role=function';
const inline = (text: string, rest = {}) => ({ source: { inline: { 'server.js': server(text) } }, ...rest });

let ns: Namespace;
let repo: Repo;
let build: any;
let pods: string[];
let before: Record<string, any>;

async function released(name: string, spec: object, phase = 'Ready') {
  await ns.applyFunction(name, spec);
  return ns.waitForPhase(name, phase);
}

async function states() {
  const functions = (await ns.list('Function')).filter(({ metadata }) => metadata.name !== 'building');
  return Object.fromEntries(
    functions.map(({ metadata, status: { phase, image, commit, schedules } }) => [
      metadata.name,
      { phase, image, commit, schedules },
    ]),
  );
}

const LEFT_BY_FORMAT_1 = {
  async serving() {
    await ns.applySecret('words', { SUFFIX: '!' });
    const deploy = { envFrom: [{ secretRef: { name: 'words' } }] };
    await released('serving', inline('one', { deploy: { ...deploy, port: 9000 }, invoke: {} }));
    await released('serving', inline('two', { deploy }));
  },
  async rolled() {
    repo = await Repo.create({ 'server.js': server('good') });
    await released('rolled', { source: { git: { url: repo.url, interval: '1s' } } });
    const commit = await repo.commit({ 'server.js': server('bad') });
    await ns.waitFor('rolled', ({ status }) => status.commit === commit && status.phase === 'Ready');
    await ns.signal('rolled', 'rollback');
    await ns.waitForPhase('rolled', 'RolledBack');
  },
  async member() {
    const workspace = await Repo.create({
      'package.json': JSON.stringify({ workspaces: ['apps/*'] }),
      'apps/member/package.json': JSON.stringify({ name: 'member', engines: { node: '22.x' } }),
      'apps/member/server.js': server('member'),
    });
    await released('member', { source: { git: { url: workspace.url, path: 'apps/member', interval: '1s' } } });
  },
  async cancelled() {
    await released('cancelled', inline('one'));
    await released('cancelled', { source: { inline: { 'server.js': 'setInterval(() => {}, 1000)' } } }, 'Deploying');
    await ns.signal('cancelled', 'cancel');
    await ns.waitForPhase('cancelled', 'Cancelled');
  },
  async reverted() {
    await released('reverted', inline('one'));
    await released('reverted', { source: { inline: { 'README.md': '' } } }, 'Failed');
    await released('reverted', inline('one'));
  },
  scheduled: () =>
    released('scheduled', witness({}, { schedules: [{ name: 'tick', cron: '@every 3s', path: '/tick' }] })),
  async building() {
    await ns.applyFunction('building', { source: { inline: heldBuild('built') } });
    await applyInvocation(ns, 'waiting', { function: 'building' });
    build = await runningBuild(ns, 'building');
  },
};

beforeAll(async () => {
  // Format 1 cannot read what today's operator has written.
  await kubectl('delete', 'functions.funcflow.dev', '--all', '--all-namespaces', '--timeout=120s');
  await kubectl('delete', 'crd', 'releases.funcflow.dev');
  await installCommit(FORMAT_1);
  ns = await Namespace.create();
  await Promise.all(Object.values(LEFT_BY_FORMAT_1).map((leave) => leave()));
  await eventually(async () => expect(await ns.list('Pod', SERVING)).toHaveLength(6));
  expect((await ns.get('Function', 'serving')).status.attempt.keys).toBeDefined();
  [pods, before] = await Promise.all([podRuns(ns, SERVING), states()]);
}, 400_000);

afterAll(async () => {
  await installOperator();
  await ns?.remove();
});

test('an upgrade from format 1 restarts no pod, makes no release, and keeps every hold', async () => {
  await installOperator();
  await eventually(async () =>
    expect(JSON.stringify(await ns.list('Function'))).not.toMatch(/"(keys|tree|observed)":/),
  );
  const names = async () => (await ns.list('Release')).map(({ metadata }) => metadata.name).join(' ');
  await consistently(async () => expect(await states()).toEqual(before), { timeout: 4000, interval: 500 });
  expect(await names()).toBe(
    'building-1 cancelled-1 cancelled-2 member-1 reverted-1 reverted-2 reverted-3 rolled-1 rolled-2 rolled-3 scheduled-1 serving-1 serving-2',
  );
  expect(await podRuns(ns, SERVING)).toEqual(pods);
  expect(await ns.list('ControllerRevision')).toEqual([]);
  await untilPageSays((await ns.get('Function', 'rolled')).status.workflowId, 'Rolled back to release 1');
  await eventually(async () =>
    expect(
      await temporal('workflow', 'count', '-q', "WorkflowType = 'functionWorkflow' AND ExecutionStatus = 'Running'"),
    ).toMatch(/: 0/),
  );
});

test('its build starts again in a builder, and its Invocation and its schedule go on', async () => {
  await eventually(async () => !(await ns.find('Pod', build.metadata.name)));
  build = await runningBuild(ns, 'building');
  await releaseBuild(ns, build);
  expect((await ns.waitForPhase('building', 'Ready')).status.serving).toBe(1);
  expect((await ns.funcflow('logs', '--build', 'building')).match(/^build in .*/gm)).toEqual([
    `build in ${build.metadata.name}`,
  ]);
  expect(await outcomeOf(ns, 'waiting')).toMatchObject({ phase: 'Succeeded', body: 'built' });
  const ticks = (await callsTo(ns, 'scheduled', '/tick')).length;
  await eventually(async () => (await callsTo(ns, 'scheduled', '/tick')).length > ticks);
});

test('a rollback reaches a release that format 1 made, with its settings and its gate', async () => {
  await ns.funcflow('rollback', 'serving');
  await eventually(async () => expect((await ns.call('serving')).body).toBe('one!'));
  const { status } = await ns.get('Release', 'serving-3');
  expect([status.template.spec.containers[0].ports[0].containerPort, status.answer.body]).toEqual([9000, 'one!']);
});

test('a version that renders pods differently, defaults a new field and cannot replay disturbs nothing', async () => {
  await ns.kubectl('exec', build.metadata.name, '--', 'rm', '/work/go');
  await ns.applyFunction('building', { source: { inline: heldBuild('again') } });
  await ns.waitForPhase('building', 'Building');
  build = await runningBuild(ns, 'building');
  await eventually(async () => (await ns.list('Release')).filter(({ status }) => !status.finishedAt).length === 1);
  const kept = `${SERVING},funcflow.dev/function in (serving, rolled, member, cancelled, scheduled)`;
  await eventually(async () => expect(await podRuns(ns, kept)).toHaveLength(5), { timeout: 90_000 });
  [pods, before] = await Promise.all([podRuns(ns, kept), states()]);
  const { workflowId } = (await ns.get('Function', 'rolled')).status;
  const runId = async () => (await untilWorkflowIs(workflowId, 'RUNNING')).workflowExecutionInfo.execution.runId;
  const earlierRun = await runId();

  const newTimer = 'void (0,_temporalio_workflow__WEBPACK_IMPORTED_MODULE_0__.sleep)(1e9).catch(() => {});';
  await installOperator(
    await laterVersion([
      ['operator.js', 'DRAIN_SECONDS = 5', 'DRAIN_SECONDS = 6'],
      ['workflows.js', 'function openInbox(descriptions) {', `function openInbox(descriptions) { ${newTimer}`],
    ]),
  );
  const deployFields = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/deploy/properties';
  const added = [{ op: 'add', path: `${deployFields}/added`, value: { type: 'string', default: 'new' } }];
  await system.patch('CustomResourceDefinition', 'functions.funcflow.dev', added);
  await eventually(async () => (await ns.get('Function', 'rolled')).spec.deploy.added === 'new');
  for (const name of Object.keys(before))
    await ns.patch('Function', name, { metadata: { labels: { touched: 'true' } } });

  await eventually(async () => (await runId()) !== earlierRun);
  await releaseBuild(ns, build);
  const { status } = await ns.waitFor('building', (fn) => fn.status.serving === 2);
  expect((await ns.list('Pod', status.selector))[0].spec.containers[0].lifecycle.preStop.sleep.seconds).toBe(6);
  expect([await podRuns(ns, kept), await states()]).toEqual([pods, before]);
});
