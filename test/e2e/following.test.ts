import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { answer, BUILD_ONLY, released, server, stalled } from '../support/building/index.ts';
import { call, credentials, describe, eventually, expect, Repo, sandbox, test } from '../support/index.ts';

const WEBHOOK = 'http://funcflow.funcflow-system.svc.cluster.local:8080/webhook';

function sendPush(url: string, secret: string) {
  const body = JSON.stringify({ repository: { clone_url: url } });
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  return eventually(() => call(WEBHOOK, { body, headers: { 'x-hub-signature-256': signature } }));
}

/** How often the git server has been asked for a repository's refs, which every ls-remote and fetch does once. */
function visits({ url }: Repo): number {
  return readFileSync(sandbox.path('log/git.log'), 'utf8').split(`GET ${new URL(url).pathname}/info/refs`).length - 1;
}

describe.concurrent('following a branch', () => {
  test('a poll releases a push and a force push, but not a commit outside the path', async ({ ns }) => {
    const inFolder = (body: string) => ({ 'app/server.js': server(body)['server.js'] });
    const repo = await Repo.create({ ...inFolder("'one'"), 'other/server.js': '// one' });
    const git = { url: repo.url, interval: '1s' };
    await ns.applyFunction('app', { source: { git: { ...git, path: 'app' } } });
    await ns.applyFunction('other', { source: { git: { ...git, path: 'other' } }, ...BUILD_ONLY });
    const [before] = await Promise.all([released(ns, 'app'), released(ns, 'other')]);
    const podNames = async () => (await ns.list('Pod')).map(({ metadata }) => metadata.name);
    const pods = await podNames();

    // The neighbour's release shows that the poll which they share has seen the commit.
    await repo.commit({ 'other/server.js': '// two' });
    await released(ns, 'other', 2);
    expect((await ns.get('Function', 'app')).status.attempt).toEqual(before.status.attempt);
    expect(await podNames()).toEqual(pods);

    const pushed = await repo.commit(inFolder("'two'"));
    expect((await released(ns, 'app', 2)).status).toMatchObject({
      commit: pushed,
      attempt: { number: 2, trigger: 'NewCommit' },
    });
    const forced = await repo.forcePush(inFolder("'three'"));
    expect((await released(ns, 'app', 3)).status.commit).toBe(forced);
    await eventually(async () => expect(await answer(ns, 'app')).toBe('three'));
  });

  test('a signed webhook releases a push with polling off, and its Functions share one ls-remote', async ({ ns }) => {
    const repo = await Repo.create(server("'one'"));
    const names = ['a', 'b', 'c'];
    for (const name of names) {
      await ns.applyFunction(name, { source: { git: { url: repo.url, interval: '0s' } }, ...BUILD_ONLY });
    }
    await Promise.all(names.map((name) => released(ns, name)));

    const before = visits(repo);
    expect((await sendPush(repo.url, 'not the secret')).status).toBe(401);
    expect(await sendPush(repo.url, credentials.webhookSecret)).toMatchObject({
      status: 202,
      body: '3 Functions follow this repository\n',
    });
    await eventually(() => visits(repo) > before);
    const commit = await repo.commit(server("'two'"));
    expect(visits(repo)).toBe(before + 1);

    await sendPush(repo.url, credentials.webhookSecret);
    for (const name of names) expect((await released(ns, name, 2)).status.commit).toBe(commit);
  });

  test('a missing path stalls, and the commit that adds it resumes the release', async ({ ns }) => {
    const repo = await Repo.create({ 'README.md': '' });
    await ns.applyFunction('late', { source: { git: { url: repo.url, path: 'late', interval: '1s' } }, ...BUILD_ONLY });
    expect(await stalled(ns, 'late')).toMatchObject({
      status: 'True',
      reason: 'PathNotFound',
      message: expect.stringMatching(/no folder "late"; set source.git.path/),
      attempts: 1,
    });
    const commit = await repo.commit({ 'late/server.js': '' });
    expect((await released(ns, 'late', 2)).status.commit).toBe(commit);
  });
});
