import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { isAuthentic, serveWebhook } from '../../../src/watcher/webhook.ts';

fc.configureGlobal({ seed: 1, numRuns: 200 });

const SECRET = 'shared secret';
const REPOSITORY = 'https://example.com/team/app.git';
const sign = (body: string, secret = SECRET) => createHmac('sha256', secret).update(body).digest('hex');

// The shapes follow each forge's documentation; no real forge sends these.
const FORGES = {
  GitHub: (body: string, secret?: string) => ({ 'x-hub-signature-256': `sha256=${sign(body, secret)}` }),
  Gitea: (body: string, secret?: string) => ({ 'x-gitea-signature': sign(body, secret) }),
  GitLab: (_body: string, secret = SECRET) => ({ 'x-gitlab-token': secret }),
};

async function start(secret: string | undefined) {
  const pushes: string[][] = [];
  const server = serveWebhook(0, secret, ({ urls }) => pushes.push(urls));
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/webhook`;
  const post = async (body: string, headers: Record<string, string>) =>
    (await fetch(url, { method: 'POST', body, headers })).status;
  return { pushes, post };
}

test.for([
  ['GitHub', { repository: { clone_url: REPOSITORY, id: 1 } }],
  ['Gitea', { repository: { clone_url: REPOSITORY } }],
  ['GitLab', { project: { git_http_url: REPOSITORY }, repository: { name: 'app' } }],
] as const)('a push from %s counts only with the secret', async ([forge, event]) => {
  const { pushes, post } = await start(SECRET);
  const body = JSON.stringify(event);
  expect(await post(body, {})).toBe(401);
  expect(await post(body, FORGES[forge](body, 'another'))).toBe(401);
  expect(await post(body, FORGES[forge](body))).toBe(202);
  expect(pushes).toEqual([[REPOSITORY]]);
});

test("GitHub's form encoding is read too", async () => {
  const { pushes, post } = await start(SECRET);
  const body = new URLSearchParams({ payload: JSON.stringify({ repository: { clone_url: REPOSITORY } }) }).toString();
  await post(body, { ...FORGES.GitHub(body), 'content-type': 'application/x-www-form-urlencoded' });
  expect(pushes).toEqual([[REPOSITORY]]);
});

test.for([undefined, '\n'])('the webhook is off when its secret is %j', async (secret) => {
  const { post } = await start(secret);
  expect(await post('{}', FORGES.GitHub('{}', ''))).toBe(403);
});

test('a signature holds for its own body and secret only', async () => {
  const text = fc.string({ minLength: 1 });
  const holds = fc.property(
    fc.constantFrom(FORGES.GitHub, FORGES.Gitea),
    text,
    text,
    text,
    (forge, body, key, more) => {
      const headers = forge(body, key);
      expect(isAuthentic(headers, Buffer.from(body), key)).toBe(true);
      expect(isAuthentic(headers, Buffer.from(body + more), key)).toBe(false);
      expect(isAuthentic(headers, Buffer.from(body), key + more)).toBe(false);
    },
  );
  await fc.assert(holds);
});

test('a signed body that is no push event names no repository', async () => {
  const { pushes, post } = await start(SECRET);
  const odd = fc.jsonValue().map((repository) => JSON.stringify({ repository }));
  const holds = fc.asyncProperty(fc.oneof(fc.string(), fc.json(), odd), async (body) => {
    expect([202, 400]).toContain(await post(body, FORGES.GitHub(body)));
  });
  await fc.assert(holds, { numRuns: 60 });
  expect(pushes.flat()).toEqual([]);
});
