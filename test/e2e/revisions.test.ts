import { BUILD_ONLY, released, server, topLayer } from '../support/building/index.ts';
import { credentials, describe, expect, NODE_IP, Repo, test } from '../support/index.ts';

describe.concurrent('git', () => {
  test('each kind of revision names the right commit', async ({ ns }) => {
    const repo = await Repo.create(server("'first'"));
    const first = repo.head;
    const tagged = await repo.commit(server("'tagged'"));
    await repo.tag('v1', { annotated: true });
    await repo.commit(server("'main'"));
    const slashed = await repo.branch('feature/one', server("'slashed'"));
    const lookalike = await repo.branch(tagged.slice(0, 8), server("'lookalike'"));
    await repo.git('switch', '--create', 'trunk');
    const trunk = await repo.commit(server("'trunk'"));

    const cases = {
      head: [undefined, trunk],
      annotated: ['v1', tagged],
      slashed: ['feature/one', slashed],
      full: [first, first],
      short: [first.slice(0, 7), first],
      lookalike: [tagged.slice(0, 8), lookalike],
    };
    const checks = Object.entries(cases).map(async ([name, [revision, commit]]) => {
      await ns.applyFunction(name, { source: { git: { url: repo.url, revision } }, ...BUILD_ONLY });
      expect((await released(ns, name)).status.commit, name).toBe(commit);
    });
    await Promise.all(checks);
  });

  test("submodules are built: a relative one with the parent's credential, and one on another server", async ({
    ns,
  }) => {
    const near = await Repo.create({ 'word.txt': 'near' }, { access: 'https' });
    const far = await Repo.create({ 'word.txt': 'far' });
    const repo = await Repo.create({ 'fn/server.js': '' }, { access: 'https' });
    const relative = `..${new URL(near.url).pathname}`;
    for (const [name, { dir }, url] of [['near', near, relative] as const, ['far', far, far.url] as const]) {
      await repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--name', name, dir, `fn/${name}`);
      await repo.git('config', '--file=.gitmodules', `submodule.${name}.url`, url);
    }
    await repo.commit();
    await near.commit({ 'word.txt': 'newer than the pinned commit' });

    await ns.applySecret('git', { bearerToken: credentials.git.bearerToken });
    const git = { url: repo.url, path: 'fn', secretRef: { name: 'git' } };
    await ns.applyFunction('app', { source: { git }, ...BUILD_ONLY });
    const layer = await topLayer((await released(ns, 'app')).status.image);
    expect([layer['app/near/word.txt']?.text, layer['app/far/word.txt']?.text]).toEqual(['near', 'far']);
  });

  test('a server that is down is tried again until it is back', async ({ ns }) => {
    const repo = await Repo.create(server('1'));
    const ports = [{ port: 80 }];
    await ns.apply({ kind: 'Service', metadata: { name: 'git' }, spec: { ports } });
    const url = repo.url.replace(NODE_IP, `git.${ns.name}.svc.cluster.local`);
    await ns.applyFunction('app', { source: { git: { url } }, ...BUILD_ONLY });
    await ns.waitFor('app', ({ status }) => status.attempt?.reason === 'GitUnavailable', { timeout: 420_000 });

    const metadata = { name: 'git', labels: { 'kubernetes.io/service-name': 'git' } };
    const endpoints = [{ addresses: [NODE_IP] }];
    await ns.apply({ kind: 'EndpointSlice', metadata, addressType: 'IPv4', ports, endpoints });
    expect((await released(ns, 'app')).status).toMatchObject({ commit: repo.head, attempt: { number: 1 } });
  });
});
