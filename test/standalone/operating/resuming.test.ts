import { gzipSync } from 'node:zlib';
import { buffer } from 'node:stream/consumers';
import { tarOf, textFiles } from '../../../lib/build/archive.ts';
import { BUILD_ONLY } from '../../support/building/index.ts';
import { credentials, eventually, expect, Repo, test } from '../../support/index.ts';
import type { Namespace } from '../../support/namespace.ts';
import { conditionOf, release } from '../../support/serving.ts';
import { saying } from '../../support/serving.ts';

const untilReason = (ns: Namespace, reason: string, name = 'hello') =>
  ns.waitFor(
    name,
    (fn) => conditionOf(fn, 'Ready').reason === reason && conditionOf(fn, 'Reconciling').status === 'True',
  );

/** Stands in for a package registry: it answers 503 until someone calls /recover, and then has one package. */
async function flakyRegistry(ns: Namespace): Promise<string> {
  const manifest = textFiles('package/', { 'package.json': '{"name":"dep","version":"1.0.0"}' });
  const tarball = gzipSync(await buffer(tarOf([manifest], false))).toString('base64');
  const code = `let up = false; require('http').createServer(({ url }, response) => {
    up ||= url === '/recover';
    response.writeHead(up ? 200 : 503).end(Buffer.from('${tarball}', 'base64'));
  }).listen(process.env.PORT);`;
  await ns.applyFunction('packages', { source: { inline: { 'server.js': code } } });
  await ns.waitForPhase('packages', 'Ready');
  return `http://packages.${ns.name}.svc.cluster.local`;
}

test.concurrent("a package registry's 503 is retried, and the release resumes by itself", async ({ ns }) => {
  const url = await flakyRegistry(ns);
  const inline = { 'server.js': '', 'package.json': JSON.stringify({ dependencies: { dep: `${url}/dep.tgz` } }) };
  const env = Object.entries({
    npm_config_fetch_retries: '0',
    PIP_RETRIES: '0',
    PIP_INDEX_URL: url,
    PIP_TRUSTED_HOST: new URL(url).host,
    GOPROXY: url,
  });
  const apply = (name: string, files: object) =>
    ns.applyFunction(name, {
      source: { inline: files },
      build: { env: env.map(([name, value]) => ({ name, value })) },
      ...BUILD_ONLY,
    });
  await apply('hello', inline);
  await apply('python', { 'main.py': '', 'requirements.txt': 'dep' });
  await apply('go', {
    'go.mod': 'module a\ngo 1.22\nrequire example.com/dep v1.0.0',
    'main.go': 'package main\nimport _ "example.com/dep"\nfunc main() {}',
  });
  for (const name of ['hello', 'python', 'go'])
    expect(conditionOf(await untilReason(ns, 'PackagesUnavailable', name), 'Ready').message).toContain('503');
  await Promise.all(['python', 'go'].map((name) => ns.delete('Function', name)));
  await ns.call('packages', { path: '/recover' });
  expect((await ns.waitForPhase('hello', 'Built')).status.serving).toBe(1);
});

test.concurrent.for([
  ['count/deployments.apps', 'QuotaFull'],
  ['pods', 'PodRefused'],
])('a full quota of %s is waited out, even past deploy.timeout', async ([resource, reason], { ns }) => {
  await ns.apply({ kind: 'ResourceQuota', metadata: { name: 'quota' }, spec: { hard: { [resource]: '0' } } });
  await eventually(async () => Boolean((await ns.get('ResourceQuota', 'quota')).status.used));
  await ns.applyFunction('hello', saying('hi', { timeout: '2s' }));
  await ns.waitFor('hello', ({ status }) => status.attempt.reason === reason);
  await ns.patch('Function', 'hello', { spec: { deploy: { timeout: '5m' } } });
  await ns.delete('ResourceQuota', 'quota');
  expect((await ns.waitForPhase('hello', 'Ready')).status.serving).toBe(1);
});

test.concurrent('a condition says when commits are not followed, and clears when they are again', async ({ ns }) => {
  const repo = await Repo.create({ 'server.js': '' }, { access: 'https' });
  const setToken = (bearerToken: string) => ns.applySecret('git', { bearerToken });
  await setToken(credentials.git.bearerToken);
  await release(
    ns,
    { source: { git: { url: repo.url, interval: '1s', secretRef: { name: 'git' } } }, ...BUILD_ONLY },
    'Built',
  );
  await setToken('expired');
  const fn = await ns.waitFor('hello', (one) => conditionOf(one, 'Following').status === 'False');
  expect(conditionOf(fn, 'Following')).toMatchObject({
    reason: 'AuthenticationFailed',
    message: expect.stringContaining('not followed'),
  });
  await setToken(credentials.git.bearerToken);
  expect(
    (await ns.waitFor('hello', (one) => conditionOf(one, 'Following').status === 'True')).status.attempt.number,
  ).toBe(1);
});
