import { afterAll, beforeAll, test } from 'vitest';
import { consistently, describe, eventually, expect, Namespace, temporal } from '../support/index.ts';
import { applyInvocation, callsTo, outcomeOf, witness } from '../support/witness.ts';

let ns: Namespace;

beforeAll(async () => {
  ns = await Namespace.create();
  await applyInvocation(ns, 'first', { function: 'hello' });
  await ns.applyFunction('hello', witness());
  await ns.waitForPhase('hello', 'Ready');
});
afterAll(() => ns.remove());

async function call(name: string, spec: object) {
  await applyInvocation(ns, name, { function: 'hello', ...spec });
  return outcomeOf(ns, name);
}

async function workflowStatus(id: string): Promise<string> {
  return JSON.parse(await temporal('workflow', 'describe', '-w', id, '-o', 'json')).workflowExecutionInfo.status;
}

async function held(name: string) {
  await applyInvocation(ns, name, { function: 'hello', path: `/hold?${name}` });
  await eventually(async () => (await callsTo(ns, 'hello', `/hold?${name}`)).length === 1);
  return (await ns.get('Invocation', name)).status;
}

describe.concurrent('an Invocation', () => {
  test('applied with its Function succeeds once that serves, with the defaults of func invoke', async () => {
    await ns.kubectl('wait', 'invocation/first', '--for=condition=Succeeded', '--timeout=60s');
    expect(await ns.kubectl('get', 'invocation', 'first')).toMatch(/first +hello +Succeeded +200 +1/);
    expect(JSON.parse((await outcomeOf(ns, 'first')).body)).toMatchObject({
      method: 'POST',
      body: '{"message":"Hello World"}',
      headers: { 'content-type': 'application/json' },
    });
  });

  test('is retried with one idempotency key', async () => {
    expect(await call('flaky', { path: '/flaky' })).toMatchObject({ phase: 'Succeeded', attempts: 3 });
    const keys = (await callsTo(ns, 'hello', '/flaky')).map(({ headers }) => headers['idempotency-key']);
    expect(keys).toEqual([expect.stringMatching(/.{8}/), keys[0], keys[0]]);
  });

  test('honours Retry-After', async () => {
    expect(await call('busy', { path: '/busy' })).toMatchObject({ phase: 'Succeeded', attempts: 2 });
    const [first, second] = await callsTo(ns, 'hello', '/busy');
    expect(second.at - first.at).toBeGreaterThanOrEqual(2000);
  });

  test('fails at once on a 404, and on a 503 when its retries are spent', async () => {
    const missing = await call('missing', { path: '/missing' });
    expect(missing).toMatchObject({ phase: 'Failed', attempts: 1, statusCode: 404, body: 'no such thing' });
    const spent = await call('spent', { path: '/flaky?spent', retries: 1 });
    expect(spent).toMatchObject({ phase: 'Failed', attempts: 2, statusCode: 503 });
  });

  test('fails when its Function never appears', async () => {
    expect(await call('lost', { function: 'absent', waitTimeout: '1s' })).toMatchObject({
      phase: 'Failed',
      message: expect.stringContaining('absent'),
    });
  });

  test('can be a CloudEvent', async () => {
    const { headers } = JSON.parse((await call('event', { format: 'cloudevent' })).body);
    expect(headers).toMatchObject({ 'ce-type': 'boson.fn', 'ce-source': '/boson/fn', 'ce-specversion': '1.0' });
  });

  test('takes a header from a Secret, whose value stays out of status and history', async () => {
    await ns.applySecret('token', { value: 'open-sesame-1234' });
    const headers = [{ name: 'x-token', valueFrom: { secretKeyRef: { name: 'token', key: 'value' } } }];
    const status = await call('secret', { path: '/secret', headers });
    expect((await callsTo(ns, 'hello', '/secret'))[0].headers['x-token']).toBe('open-sesame-1234');
    expect(JSON.stringify(status)).not.toContain('open-sesame');
    const history = await temporal('workflow', 'show', '-w', status.workflowId, '--detailed');
    expect(history).toContain('x-token');
    expect(history).not.toContain('open-sesame');
  });

  test('marks a binary answer and a large one', async () => {
    expect(await call('binary', { path: '/binary' })).toMatchObject({ body: '//4AAQ==', bodyEncoding: 'base64' });
    const large = await call('large', { path: '/large' });
    expect(large).toMatchObject({ phase: 'Succeeded', bodyTruncated: true });
    expect(large.body.length).toBeLessThan(100_000);
  });

  test('cannot be edited, and expires after its ttl', async () => {
    await applyInvocation(ns, 'brief', { function: 'hello', path: '/brief', ttl: '2s' });
    await expect(ns.patch('Invocation', 'brief', { spec: { path: '/other' } })).rejects.toThrow('cannot change');
    await eventually(async () => !(await ns.find('Invocation', 'brief')));
    expect(await callsTo(ns, 'hello', '/brief')).toHaveLength(1);
  });

  test('is cancelled by its deletion', async () => {
    const { workflowId } = await held('deleted');
    await ns.delete('Invocation', 'deleted');
    await eventually(async () => (await callsTo(ns, 'hello', '/hold?deleted'))[0].closed === true, { timeout: 15_000 });
    await eventually(async () => expect(await workflowStatus(workflowId)).not.toMatch(/RUNNING/));
  });

  test("is Cancelled by Temporal's Cancel", async () => {
    await temporal('workflow', 'cancel', '-w', (await held('cancelled')).workflowId);
    expect(await outcomeOf(ns, 'cancelled')).toMatchObject({ phase: 'Cancelled' });
  });

  test("goes on after Temporal's Terminate", async () => {
    await temporal('workflow', 'terminate', '-w', (await held('terminated')).workflowId);
    await eventually(async () => (await callsTo(ns, 'hello', '/hold?terminated')).length === 2);
    await ns.delete('Invocation', 'terminated');
  });

  test('never runs again once it has finished, even when its workflow is reset', async () => {
    const status = await call('once', { path: '/once' });
    await temporal('workflow', 'reset', '-w', status.workflowId, '--type', 'FirstWorkflowTask', '--reason', 'test');
    await eventually(async () => expect(await workflowStatus(status.workflowId)).not.toMatch(/RUNNING/));
    await consistently(async () => (await callsTo(ns, 'hello', '/once')).length === 1, { timeout: 500 });
    expect(await outcomeOf(ns, 'once')).toEqual(status);
  });

  test('wakes a Function at zero replicas, which then goes back to zero', async () => {
    await ns.applyFunction('asleep', witness({ replicas: 0 }));
    await ns.waitForPhase('asleep', 'Ready');
    expect(await call('wake', { function: 'asleep' })).toMatchObject({ phase: 'Succeeded' });
    await eventually(async () => {
      const deployments = await ns.list('Deployment', 'funcflow.dev/function=asleep');
      expect(deployments.map(({ spec }) => spec.replicas)).toEqual([0]);
    });
  });
});
