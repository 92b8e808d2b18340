import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { request as post } from 'undici';
import { describe, expect, onTestFinished, test } from 'vitest';
import { request } from '../../../crds/request.ts';
import { send, type Destination } from '../../../lib/serving/request.ts';
import { targetOf } from '../../../lib/serving/target.ts';
import { limits } from '../../../lib/support/limits.ts';
import { masking } from '../../../lib/support/text.ts';
import { serveWebhook } from '../../../src/watcher/webhook.ts';
import { mockServer } from '../../support/mocks.ts';

function callAt(to: Partial<Destination> & { port: number }, fields: object = {}, headers = {}) {
  const { signal } = new AbortController();
  const call = { request: request.parse(fields), headers, idempotencyKey: 'key', mask: masking([]), signal };
  return send({ host: '127.0.0.1', authority: 'app.ours.svc', ...to }, { ...call, keepBytes: limits.gateAnswerKept });
}

describe('a call to a function', () => {
  test.each([301, 302, 307, 308])('does not follow a %i', async (status) => {
    const other = await mockServer();
    const { port } = await mockServer((_, response) => response.writeHead(status, { location: other.url }).end());
    expect(await callAt({ port })).toMatchObject({ failure: `the function answered ${status}`, retryable: false });
    expect(other.requests).toHaveLength(0);
  });

  test('is not steered by its path', async () => {
    const [own, other] = [await mockServer(), await mockServer()];
    await callAt({ port: own.port }, { path: `//127.0.0.1:${other.port}/` });
    expect([own.requests.length, other.requests.length]).toEqual([1, 0]);
  });

  test("cannot pick another function at Knative's gateway by its Host header", async () => {
    const { port, requests } = await mockServer();
    const fn: any = { metadata: { name: 'app', namespace: 'ours' } };
    const workload: any = { release: { spec: { deploy: { target: 'knative' } }, status: {} } };
    const gateway = { ...targetOf(workload).destination(undefined as never, fn, workload), host: '127.0.0.1', port };
    await callAt(gateway, {}, { host: 'app.theirs.svc' });
    expect(requests.map(({ headers }) => headers.host)).toEqual(['app.ours.svc']);
  });

  test('is refused when its name resolves to loopback', async () => {
    const { port, requests } = await mockServer();
    expect((await callAt({ host: 'localhost', port })).failure).toContain('loopback or link-local');
    expect(requests).toHaveLength(0);
  });

  test('searches the first MiB of an answer that never ends, and keeps less', async () => {
    const { port } = await mockServer((_, response) => response.write(`${'x'.repeat(limits.answerRead - 3)}end, more`));
    const { answer, failure } = await callAt({ port }, { expect: { bodyContains: 'end' } });
    expect(failure).toBeUndefined();
    expect(answer).toMatchObject({ body: 'x'.repeat(limits.gateAnswerKept), bodyTruncated: true });
  });
});

describe('the webhook', () => {
  const body = JSON.stringify({ repository: { clone_url: 'https://git.test/app.git' } });
  const sign = (secret: string, text = body) => createHmac('sha256', secret).update(text).digest('hex');

  async function deliver(secret: string | undefined, headers: Record<string, string>) {
    const pushes: string[][] = [];
    const server = serveWebhook(0, secret, (urls) => pushes.push(urls));
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/webhook`;
    const response = await post(url, { method: 'POST', body, headers });
    await response.body.dump();
    return [response.statusCode, pushes.length];
  }

  test.each<Record<string, string>>([
    { 'x-hub-signature-256': `sha256=${sign('secret')}` },
    { 'x-gitea-signature': sign('secret') },
    { 'x-gitlab-token': 'secret' },
  ])('takes %o', async (headers) => expect(await deliver('secret', headers)).toEqual([202, 1]));

  test.each<Record<string, string>>([
    {},
    { 'x-hub-signature-256': `sha256=${sign('guess')}` },
    { 'x-hub-signature-256': `sha256=${sign('secret', '{}')}` },
    { 'x-gitea-signature': '' },
    { 'x-gitlab-token': 'guess' },
  ])('refuses %o', async (headers) => expect(await deliver('secret', headers)).toEqual([401, 0]));

  test.each([undefined, '', '\n'])('is off with the secret %j', async (secret) => {
    expect(await deliver(secret, { 'x-gitlab-token': '' })).toEqual([403, 0]);
  });
});
