// Each mock checks a request as its service's API reference describes it.
import { createHmac } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { HTTP } from 'cloudevents';
import { describe, expect, test } from 'vitest';
import { deliver } from '../../lib/notice/deliver.ts';
import { noticeOf } from '../../lib/notice/notice.ts';
import { requestFor } from '../../lib/notice/requests.ts';
import { Transport } from '../../lib/registry/transport.ts';
import { withFollowUps } from '../../lib/release/follow-ups.ts';
import { guardedNetwork, settingsWith } from '../support/mocks.ts';

const COMMIT = 'c0ffee'.padEnd(40, '0');
const CAUSE = `the build said <!channel> *bold* & [a](b) 💥 ${'long '.repeat(900)}`;

function failure(url = 'git@forge.test:team/shop.git') {
  const status = {
    outcome: 'Failed',
    step: 'build',
    reason: 'BuildFailed',
    message: CAUSE,
    commit: COMMIT,
    workflowId: 'a/b',
    finishedAt: '2030-01-01T00:00:00.000Z',
  };
  const spec = { function: 'shop', number: 7, trigger: 'NewCommit', source: { git: { url } } };
  return noticeOf(
    settingsWith({ temporalUiUrl: 'https://ui.test' }),
    { metadata: { namespace: 'team', uid: 'uid' }, spec, status } as any,
    'Failed',
  );
}

const receiver = (type: string, more = {}): any => ({ type, secretRef: { name: 'hook' }, ...more });

/** Sends a notice through the real guard, and returns what arrived. */
async function send(type: string, secret: Record<string, string>, { status = 200, headers = {}, body = '' } = {}) {
  let arrived: any;
  const { guardUrl } = await guardedNetwork(async (url, request, response) => {
    arrived = { url: url.href, method: request.method, headers: request.headers, body: await text(request) };
    response.writeHead(status, headers).end(body);
  });
  const request = requestFor(receiver(type), secret, failure())!;
  await deliver(request, new Transport(settingsWith(), guardUrl).dispatcherFor(request.url, false));
  return { ...arrived, json: JSON.parse(arrived.body) };
}

test("Slack gets blocks within its limits, with the user's text only as plain text", async () => {
  const { json, method, headers } = await send('slack', { url: 'http://slack.test/services/T/B/x\n' });
  expect([method, headers['content-type'], json.text]).toEqual([
    'POST',
    'application/json',
    'Release 7 of team/shop (NewCommit) failed at build',
  ]);
  const [facts, cause, link] = json.blocks.map((block: any) => block.text);
  expect(facts).toMatchObject({ type: 'plain_text', text: expect.stringContaining(COMMIT) });
  expect(cause).toMatchObject({ type: 'plain_text', emoji: false, text: expect.stringContaining('<!channel>') });
  expect(cause.text.length).toBeLessThanOrEqual(3000);
  expect(link.text).toBe('<https://ui.test/namespaces/default/workflows/a%2Fb|Its workflow>');
});

test('a webhook gets a valid CloudEvent, signed as Standard Webhooks are', async () => {
  const key = Buffer.from('a key of some length');
  const { headers, body } = await send('webhook', {
    url: 'http://hooks.test/',
    secret: `whsec_${key.toString('base64')}`,
  });
  const event: any = HTTP.toEvent({ headers, body });
  expect(event.validate()).toBe(true);
  expect(event).toMatchObject({
    type: 'dev.funcflow.release.failed',
    id: 'uid-Failed',
    data: { function: 'shop', commit: COMMIT, step: 'build', cause: CAUSE },
  });
  const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
  expect(headers['webhook-signature']).toBe(`v1,${createHmac('sha256', key).update(signed).digest('base64')}`);
});

describe('a commit status', () => {
  test.for([
    [
      'github',
      'v3',
      `repos/team/shop`,
      { authorization: 'Bearer t0ken' },
      { state: 'failure', context: 'funcflow/test/team/shop' },
    ],
    [
      'gitea',
      'v1',
      `repos/team/shop`,
      { authorization: 'token t0ken' },
      { state: 'failure', context: 'funcflow/test/team/shop' },
    ],
    [
      'gitlab',
      'v4',
      `projects/team%2Fshop`,
      { 'private-token': 't0ken' },
      { state: 'failed', name: 'funcflow/test/team/shop' },
    ],
  ] as const)('on %s', async ([type, version, path, headers, fields]) => {
    const arrived = await send(type, { url: `http://forge.test/api/${version}/`, token: 't0ken' }, { status: 201 });
    expect(arrived).toMatchObject({
      url: `http://forge.test/api/${version}/${path}/statuses/${COMMIT}`,
      headers,
      json: fields,
    });
    expect(arrived.json.description).toMatch(/^Release 7 \(NewCommit\) failed at build: the build said[^💥]*$/u);
    expect(arrived.json.description.length).toBeLessThanOrEqual(140);
  });

  test.for([
    ['github', 'https://github.com/team/shop', undefined, 'https://api.github.com/repos/team/shop'],
    ['github', 'ssh://git@corp.test:2222/team/shop.git', undefined, 'https://corp.test/api/v3/repos/team/shop'],
    [
      'gitlab',
      'https://corp.test/lab/group/sub/shop.git',
      'https://corp.test/lab/api/v4',
      'https://corp.test/lab/api/v4/projects/group%2Fsub%2Fshop',
    ],
    ['gitea', 'http://corp.test:3000/team/shop.git', undefined, 'http://corp.test:3000/api/v1/repos/team/shop'],
  ])('on %s finds the API for %s', ([type, repository, url, expected]) => {
    expect(requestFor(receiver(type!), { token: 't', url: url ?? '' }, failure(repository))!.url.href).toBe(
      `${expected}/statuses/${COMMIT}`,
    );
  });

  test("the chart's token goes only to the forge that its Secret names", () => {
    const charts = receiver('github', { folder: '/etc' });
    expect(
      requestFor(charts, { token: 't', url: 'https://api.github.com' }, failure('https://other.test/a/b')),
    ).toBeUndefined();
    expect(() => requestFor(charts, { token: 't' }, failure('https://other.test/a/b'))).toThrow('needs the key url');
  });
});

test.for([
  [{ status: 503 }, false],
  [{ status: 429, headers: { 'retry-after': '7' } }, false],
  [{ status: 403, headers: { 'x-ratelimit-remaining': '0' } }, false],
  [{ status: 403, body: 'invalid_token' }, true],
  [{ status: 302, headers: { location: 'http://other.test/' } }, true],
] as const)('the answer %j is terminal: %s', async ([answer, nonRetryable]) => {
  const sent = send('slack', { url: 'http://slack.test/the-credential' }, answer);
  await expect(sent).rejects.toMatchObject({ nonRetryable, message: expect.not.stringContaining('the-credential') });
});

test('the guard refuses a loopback receiver before any connection', async () => {
  const request = requestFor(receiver('slack'), { url: 'http://127.0.0.1:1/' }, failure())!;
  await expect(deliver(request, undefined as never)).rejects.toMatchObject({ type: 'AddressRefused' });
});

test('each event of a release is listed once for each receiver that wants it', () => {
  const fn: any = { spec: { build: {}, notify: [receiver('slack'), receiver('github')] } };
  const changes = [
    { step: 'clone', steps: [] },
    { step: 'build', commit: COMMIT },
    { step: 'approve', steps: [{ name: 'push' }] },
    { approvedAt: 'now' },
    { step: 'bake' },
    { outcome: 'Failed' },
    { finishedAt: 'now' },
  ];
  let status: any;
  const added = changes.map((change) => {
    status = withFollowUps(settingsWith(), fn, status, { ...status, ...change, followUps: undefined });
    return status.followUps?.join(' ').replace(/notice\/|-\w+/g, '');
  });
  expect(added).toEqual([
    undefined,
    'Started/github',
    'AwaitingApproval/slack AwaitingApproval/github sbom',
    undefined,
    'Succeeded/slack Succeeded/github',
    undefined,
    'Failed/slack Failed/github',
  ]);
});
