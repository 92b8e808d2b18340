import { api, collectionPath, resourceOf } from '../support/api.ts';
import { consistently, credentials, eventually, expect, Repo, temporal, test } from '../support/index.ts';
import { startLoad } from '../support/load.ts';
import type { Namespace } from '../support/namespace.ts';
import { conditionOf, onlyDeployment, podNames, release, serverOf, untilSays } from '../support/serving.ts';
import { saying } from '../support/serving.ts';

const files = (text: string) => ({ 'server.js': serverOf(`'${text}' + process.env.SUFFIX`) });
const NEVER_READY = { 'server.js': 'setInterval(() => {}, 1000)' };

/** A Function that follows a repository and reads a Secret, with one good release. */
async function following(ns: Namespace) {
  const [repo] = await Promise.all([Repo.create(files('one')), ns.applySecret('words', { SUFFIX: '' })]);
  const git = { url: repo.url, interval: '1s' };
  const { status } = await release(ns, { source: { git }, deploy: { envFrom: [{ secretRef: { name: 'words' } }] } });
  async function push(text: string) {
    const commit = await repo.commit(files(text));
    await ns.waitFor('hello', (fn) => fn.status.commit === commit && fn.status.phase === 'Ready');
  }
  return { repo, push, workflowId: status.workflowId };
}

/** Polls come each second, so this outlasts several. */
async function expectAtRest(ns: Namespace, phase: string, answer: string) {
  await untilSays(ns, answer);
  const { number } = (await ns.waitForPhase('hello', phase)).status.attempt;
  const check = async () =>
    expect((await ns.get('Function', 'hello')).status).toMatchObject({ phase, attempt: { number } });
  await consistently(check, { timeout: 3000, interval: 500 });
  expect((await ns.call('hello')).body).toBe(answer);
}

test.concurrent(
  'a second rollback serves the good release, and holds through all that is no new intent',
  async ({ ns }) => {
    const { push, workflowId } = await following(ns);
    for (const bad of ['bad', 'worse']) {
      await push(bad);
      await ns.signal('hello', 'rollback');
      await ns.waitForPhase('hello', 'RolledBack');
      await untilSays(ns, 'one');
    }

    await ns.applySecret('renamed', { bearerToken: credentials.git.bearerToken });
    await ns.patch('Function', 'hello', {
      spec: { source: { git: { secretRef: { name: 'renamed' } } }, deploy: { replicas: 2 } },
    });
    await ns.delete('Secret', 'words');
    expect(conditionOf(await ns.waitForPhase('hello', 'Failed'), 'Stalled').reason).toBe('InputMissing');
    await ns.applySecret('words', { SUFFIX: '!' });
    await temporal('workflow', 'signal', '-w', workflowId, '--name', 'pushed', '--input', '"0123abcd"');
    await expectAtRest(ns, 'RolledBack', 'one!');
  },
);

test.concurrent("Temporal's Reset does not repeat a rollback, and later signals still act", async ({ ns }) => {
  const { push, workflowId } = await following(ns);
  for (const text of ['two', 'three']) await push(text);
  await ns.signal('hello', 'rollback');
  await ns.waitForPhase('hello', 'RolledBack');
  await temporal('workflow', 'reset', '-w', workflowId, '--type', 'FirstWorkflowTask', '--reason', 'test');
  await expectAtRest(ns, 'RolledBack', 'two');
  await ns.signal('hello', 'rollback');
  await untilSays(ns, 'one');
});

test.concurrent('a cancelled commit stays out through scaling and a rotated Secret', async ({ ns }) => {
  const { repo, push } = await following(ns);
  await repo.commit(NEVER_READY);
  await ns.waitFor('hello', ({ status }) => status.attempt.number === 2 && status.phase === 'Deploying');
  await ns.funcflow('cancel', 'hello');
  await ns.kubectl('scale', 'fn/hello', '--replicas=2');
  await ns.applySecret('words', { SUFFIX: '!' });
  await expectAtRest(ns, 'Cancelled', 'one!');
  expect((await ns.get('Function', 'hello')).status.attempt.number).toBe(3);
  await push('two');
});

test.concurrent('a Secret that rotates while the newest commit is broken reaches the serving pods', async ({ ns }) => {
  const { repo } = await following(ns);
  await repo.commit({ 'package.json': '{ broken' });
  await ns.waitForPhase('hello', 'Failed');
  await ns.applySecret('words', { SUFFIX: '!' });
  await expectAtRest(ns, 'Failed', 'one!');
});

test.concurrent('rollback --to pins a release through commits, until unpin', async ({ ns }) => {
  const { repo, push } = await following(ns);
  for (const text of ['two', 'three']) await push(text);
  await expect(ns.funcflow('rollback', 'hello', '--to', '9')).rejects.toThrow('choose one of 3, 2, 1');
  expect(await ns.funcflow('rollback', 'hello', '--to', '1')).toContain('hello is RolledBack');
  await repo.commit(files('four'));
  await expectAtRest(ns, 'RolledBack', 'one');
  expect(await ns.funcflow('status', 'hello')).toMatch(/Pinned: +release 1/);
  expect(await ns.funcflow('unpin', 'hello')).toContain('hello is Ready');
  await untilSays(ns, 'four');
});

test.concurrent(
  "a restore from backup, with no status or owner and in Velero's order, keeps a rollback",
  async ({ ns }) => {
    const { push } = await following(ns);
    await push('two');
    await ns.funcflow('rollback', 'hello');
    await onlyDeployment(ns);
    await eventually(async () => (await ns.list('Release')).every(({ status }) => status.finishedAt));
    const kinds = ['Deployment', 'Function', 'Release'];
    const backup = await Promise.all(kinds.map((kind) => ns.list(kind)));
    await ns.kubectl('delete', 'fn/hello');
    await eventually(async () => expect([...(await ns.list('Release')), ...(await ns.list('Deployment'))]).toEqual([]));

    for (const [index, kind] of kinds.entries()) {
      for (const {
        metadata: { name, labels, annotations, finalizers },
        spec,
      } of backup[index]) {
        const resource = await resourceOf(kind);
        const manifest = {
          apiVersion: resource.apiVersion,
          kind,
          metadata: { name, labels, annotations, finalizers },
          spec,
        };
        await api('POST', collectionPath(resource, ns.name), manifest);
      }
      if (kind === 'Function') await ns.waitFor('hello', (fn) => conditionOf(fn, 'Ready').reason === 'Restoring');
    }
    await expectAtRest(ns, 'RolledBack', 'one');
    expect((await ns.list('Release')).map(({ status }) => status.phase)).toEqual([
      'Succeeded',
      'Succeeded',
      'Succeeded',
    ]);
    expect((await onlyDeployment(ns)).metadata.name).toBe(backup[0][0].metadata.name);
  },
);

test.concurrent('a cancel holds when the Function and its Releases lose their status', async ({ ns }) => {
  const { repo } = await following(ns);
  const pods = await podNames(ns);
  await repo.commit(NEVER_READY);
  await ns.waitFor('hello', ({ status }) => status.attempt.number === 2);
  await ns.funcflow('cancel', 'hello');
  const drop = [{ op: 'remove', path: '/status' }];
  for (const name of ['hello-1', 'hello-2']) await ns.patch('Release', name, drop);
  await ns.kubectl('patch', 'fn/hello', '--subresource=status', '--type=json', `--patch=${JSON.stringify(drop)}`);
  await expectAtRest(ns, 'Cancelled', 'one');
  expect(await podNames(ns)).toEqual(pods);
  await expect(ns.patch('Release', 'hello-1', { spec: { number: 5 } })).rejects.toThrow('a Release cannot change');
});

test.concurrent('when the serving Release is deleted, its pods serve until new ones do', async ({ ns }) => {
  await release(ns, saying('hi'));
  await using load = await startLoad(ns, 'hello');
  await ns.delete('Release', 'hello-1');
  await ns.waitFor('hello', ({ status }) => status.serving === 2 && status.phase === 'Ready');
  await onlyDeployment(ns);
  expect((await load.stop()).failures).toEqual([]);
});
