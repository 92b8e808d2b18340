import { afterAll, beforeAll, test } from 'vitest';
import { call, describe, eventually, expect, Namespace, system, temporal } from '../support/index.ts';
import { describeWorkflow, untilPageSays, untilWorkflowIs } from '../support/releases.ts';
import { neverReady, witness } from '../support/witness.ts';

let ns: Namespace;
let workflowId: string;
let round = 0;

const workflow = (verb: string, ...args: string[]) => temporal('workflow', verb, '-w', workflowId, ...args);
const podNames = async () => (await ns.list('Pod')).map(({ metadata }) => metadata.name);
const events = async () => (await ns.list('Event')).filter(({ reason }) => reason === 'SignalIgnored');

/** A change that needs the workflow and starts no pod. */
async function expectStillManaged(): Promise<void> {
  await ns.patch('Function', 'hello', { spec: { deploy: { route: { host: `round-${++round}.example.com` } } } });
  await ns.waitFor('hello', ({ status }) => status.phase === 'Ready' && status.externalUrl?.includes(`round-${round}`));
}

async function startEndlessRelease(): Promise<number> {
  await ns.applyFunction('hello', witness({ nodeSelector: { ...neverReady.nodeSelector, round: `r${++round}` } }));
  const { status } = await ns.waitForPhase('hello', 'Deploying');
  await eventually(
    async () => (await ns.list('Deployment', `funcflow.dev/release=${status.attempt.number}`)).length > 0,
  );
  return status.attempt.number;
}

beforeAll(async () => {
  ns = await Namespace.create();
  await ns.applyFunction('hello', witness());
  ({ workflowId } = (await ns.waitForPhase('hello', 'Ready')).status);
});
afterAll(() => ns.remove());

describe("a Function's workflow", () => {
  test('has an id that can be guessed, a page, a status query and search attributes', async () => {
    expect(workflowId).toMatch(new RegExp(`^[^/]+/${ns.name}/hello$`));
    await untilPageSays(workflowId, '### Ready');
    expect(await workflow('query', '--type', 'status')).toContain('"phase":"Ready"');
    const query = `FuncflowNamespace='${ns.name}' AND FuncflowFunction='hello' AND FuncflowPhase='Ready'`;
    await eventually(async () => expect(await temporal('workflow', 'list', '-q', query)).toContain(workflowId));
  });

  test('ignores junk and senseless signals, each with an Event and a word on its page', async () => {
    const cases: [string[], RegExp][] = [
      [['rebuild', '--input', '{"junk":[1]}'], /rebuild: it takes no payload/],
      [['explode'], /"explode"/],
      [['__temporal_nonsense'], /temporal_nonsense/],
      [['pin', '--input', '"newest"'], /pin: it needs the number/],
      [['pin', '--input', '9'], /pin: release 9 is not a good release .* choose one of 1/],
      [['unpin'], /unpin: no release is pinned/],
      [['retry', '--input', '{not json', '--input-meta', 'encoding=binary/plain'], /retry: it takes no payload/],
      [['rollback', '--input', '{not json', '--input-meta', 'encoding=unheard-of'], /rollback: it takes no/],
      [['cancel'], /cancel: no release is running/],
      [['retry'], /retry: the last release succeeded/],
      [['rollback'], /rollback: there is no earlier/],
    ];
    for (const [args, message] of cases) {
      await workflow('signal', '--name', ...args);
      const expected = expect.objectContaining({ type: 'Warning', message: expect.stringMatching(message) });
      await eventually(async () => expect(await events()).toContainEqual(expected), { timeout: 20_000 });
      await untilPageSays(workflowId, message);
    }
    await expectStillManaged();
    expect((await ns.get('Function', 'hello')).status.attempt.number).toBe(1);
  });

  test.for([
    ['Cancel', ['cancel']],
    ['Terminate', ['terminate']],
    ['Reset', ['reset', '--type', 'FirstWorkflowTask', '--reason', 'test']],
  ] as const)('goes on after %s at rest, and restarts nothing', async ([, [verb, ...args]]) => {
    const before = await podNames();
    const runId = async () => (await untilWorkflowIs(workflowId, 'RUNNING')).workflowExecutionInfo.execution.runId;
    const earlier = await runId();
    await workflow(verb, ...args);
    await expectStillManaged();
    await eventually(async () => (await runId()) !== earlier);
    const { userMetadata } = (await describeWorkflow(workflowId)).executionConfig;
    expect(userMetadata.summary).toContain(`Function ${ns.name}/hello`);
    expect((await ns.get('Function', 'hello')).status).toMatchObject({ serving: 1, attempt: { number: 1 } });
    expect(await podNames()).toEqual(before);
  });

  test('undoes the release in flight on Cancel', async () => {
    const number = await startEndlessRelease();
    await workflow('cancel');
    const { status } = await ns.waitForPhase('hello', 'Cancelled');
    expect(status).toMatchObject({ serving: 1, attempt: { number, outcome: 'Cancelled' } });
    await eventually(async () => (await ns.list('Deployment')).length === 1);
  });
});

describe("a release's workflow", () => {
  const own = (number: number, verb: string, ...args: string[]) =>
    temporal('workflow', verb, '-w', `${workflowId}/release/${number}`, ...args);

  test.for([
    ['Terminate', ['terminate'], ['signal', '--name', 'cancel']],
    ['Reset', ['reset', '--type', 'FirstWorkflowTask', '--reason', 'test'], ['cancel']],
  ] as const)('is taken up after %s, and ends as Canceled when it is cancelled', async ([, breaking, cancelling]) => {
    const number = await startEndlessRelease();
    const id = `${workflowId}/release/${number}`;
    await own(number, breaking[0], ...breaking.slice(1));
    await untilWorkflowIs(id, 'RUNNING');
    await own(number, 'signal', '--name', 'retry');
    await untilPageSays(id, 'Ignored retry: a release is running');

    await own(number, cancelling[0], ...cancelling.slice(1));
    expect((await ns.waitForPhase('hello', 'Cancelled')).status).toMatchObject({ serving: 1, attempt: { number } });
    await untilWorkflowIs(id, 'CANCELED');
    expect(await ns.list('Deployment')).toHaveLength(1);
    expect((await ns.call('hello')).status).toBe(200);
  });

  test('ends as Canceled when a newer release replaces it', async () => {
    const number = await startEndlessRelease();
    await ns.applyFunction('hello', witness());
    await untilWorkflowIs(`${workflowId}/release/${number}`, 'CANCELED');
    expect((await ns.get('Release', `hello-${number}`)).status.phase).toBe('Superseded');
  });
});

test("the operator reports its health, its metrics and Temporal's", async () => {
  const [pod] = await system.list('Pod', 'app.kubernetes.io/name=funcflow');
  const get = (port: number, path: string) => call(`http://${pod?.status.podIP}:${port}${path}`);
  expect([(await get(8081, '/healthz')).status, (await get(8081, '/readyz')).status]).toEqual([200, 200]);
  const { body } = await get(8081, '/metrics');
  expect(body).toMatch(/^funcflow_releases_total\{result="Succeeded"\} [1-9]/m);
  expect(body).toMatch(/^funcflow_stage_duration_seconds_count\{stage="deploy"\} [1-9]/m);
  expect(body).toMatch(/^funcflow_queue_depth\{queue="functions"\} \d/m);
  expect(body).toMatch(/^funcflow_watch_up\{kind="Function"\} 1/m);
  expect((await get(9464, '/metrics')).body).toMatch(/^temporal_/m);
});
