import { answer, released, server, stalled, topLayer } from '../support/building/index.ts';
import { MS_VERSION, OLD_MS, pkg, serve } from '../support/building/node.ts';
import { consistently, eventually, expect, funcflow, Repo, test } from '../support/index.ts';

const fromEnv = (...names: string[]) => names.map((name) => `process.env.${name}`).join(', ');

test('a Procfile wins, and runs a chain of scripts on the declared Node, with its arguments and signals', async ({
  ns,
}) => {
  const variables = fromEnv('npm_package_version', 'FUNCFLOW_FUNCTION', 'FUNCFLOW_RELEASE', 'FUNCFLOW_COMMIT');
  const values = `[parseInt(process.versions.node), fs.readFileSync('/tmp/before'), process.argv.slice(2), ${variables}]`;
  const repo = await Repo.create({
    ...pkg({
      version: '4.5.6',
      engines: { node: '22.x' },
      scripts: { prestart: 'printf prestart >/tmp/before', start: 'cd . && node server.js' },
    }),
    Procfile: 'web: npm start -- production\r\n',
    'server.js': `const fs = require('fs');
      process.on('SIGTERM', () => setTimeout(() => { console.log('got SIGTERM'); process.exit(); }, 300));
      ${server(`${values}.join(' ')`)['server.js']}`,
  });
  await ns.applyFunction('app', { source: { git: { url: repo.url } }, deploy: { args: ['two words'] } });
  const { status } = await released(ns, 'app');
  expect(await answer(ns, 'app')).toBe(`22 prestart production,two words 4.5.6 app 1 ${repo.head}`);

  expect(status.detected.version).toEqual({ value: '22', from: 'engines in package.json (22.x)' });
  expect(JSON.parse(await funcflow('plan', repo.dir, '-o', 'json'))).toEqual(status.detected);
  const words = (text: string) => text.replace(/\s+/g, ' ').trim();
  expect(words(await ns.funcflow('status', 'app'))).toContain(words(await funcflow('plan', repo.dir)));

  const [{ metadata }] = await ns.list('Pod', status.selector);
  const log = ns.kubectl('logs', '--follow', metadata.name);
  await ns.delete('Pod', metadata.name);
  // Well within the grace period, after which it would be killed.
  await eventually(async () => !(await ns.find('Pod', metadata.name)), { timeout: 20_000 });
  expect(await log).toContain('got SIGTERM');
});

test('deploy.command needs no other entry point, and build.version wins over .nvmrc', async ({ ns }) => {
  const files = { ...pkg({}), '.nvmrc': '24', 'web.js': server('process.version')['server.js'] };
  const spec = { build: { version: '22' }, deploy: { command: ['node', 'web.js'] } };
  expect(await serve(ns, files, spec)).toMatch(/^v22\./);
});

test('a version with no image stalls by name', async ({ ns }) => {
  await ns.applyFunction('app', { source: { inline: { ...server('1'), '.nvmrc': '99' } } });
  expect(await stalled(ns, 'app')).toMatchObject({
    reason: 'NotHonoured',
    message: expect.stringMatching(/version 99, from \.nvmrc.*node:99-bookworm.*set build\.version/),
  });
});

test("a static site hides dotfiles, listens on PORT, and lets no browser keep the last release's page", async ({
  ns,
}) => {
  const apply = (page: string) =>
    ns.applyFunction('site', {
      source: { inline: { 'index.html': page, 'guide/index.html': 'guide', 'img/a.svg': '', '.env': 'secret' } },
      deploy: { port: 9000 },
    });
  await apply('one');
  await released(ns, 'site');
  const first = await eventually(() => ns.call('site'));
  expect(first).toMatchObject({ body: 'one', headers: { 'cache-control': 'no-cache' } });
  expect(first.headers.etag).toBeUndefined();
  expect((await ns.call('site', { path: '/guide' })).headers.location).toBe('/guide/');
  expect(await answer(ns, 'site', '/guide/')).toBe('guide');
  for (const path of ['/.env', '/.funcflow/start', '/img/', '/missing'])
    expect((await ns.call('site', { path })).status, path).toBe(404);

  await apply('two');
  await released(ns, 'site', 2);
  const headers = { 'if-modified-since': String(first.headers['last-modified']) };
  await eventually(async () => {
    const { status, body } = await ns.call('site', { headers });
    expect([status, body]).toEqual([200, 'two']);
  });
});

const PNPM_LOCK = `lockfileVersion: '9.0'
importers:
  .: {}
  apps/a:
    dependencies:
      lib: { specifier: 'workspace:*', version: 'link:../../lib' }
  apps/b:
    dependencies:
      lib: { specifier: 'workspace:*', version: 'link:../../lib' }
  lib:
    dependencies:
      ms: { specifier: ^2.0.0, version: 2.0.0 }
packages:
  ms@2.0.0:
    resolution: { integrity: ${OLD_MS} }
snapshots:
  ms@2.0.0: {}
`;

test('in a pnpm workspace, a commit releases only the functions that it affects', async ({ ns }) => {
  const code = (name: string, text: string) => ({
    [`apps/${name}/server.js`]: server(`'${text} ' + require('lib')`)['server.js'],
  });
  const app = (name: string) => ({
    ...pkg({ name, dependencies: { lib: 'workspace:*' } }, `apps/${name}/`),
    ...code(name, name),
  });
  const library = (text: string) => ({ 'lib/index.js': `module.exports = '${text} ' + ${MS_VERSION}` });
  const repo = await Repo.create({
    ...pkg({ private: true }),
    'pnpm-workspace.yaml': 'packages: [apps/*, lib]',
    'pnpm-lock.yaml': PNPM_LOCK,
    ...app('a'),
    ...app('b'),
    ...pkg({ name: 'lib', dependencies: { ms: '^2.0.0' } }, 'lib/'),
    ...library('one'),
  });
  const releases = async () => (await ns.list('Release')).map(({ metadata }) => metadata.name).join(' ');
  const serves = (name: string, text: string) => eventually(async () => expect(await answer(ns, name)).toBe(text));
  for (const name of ['a', 'b'])
    await ns.applyFunction(name, { source: { git: { url: repo.url, path: `apps/${name}`, interval: '1s' } } });
  const [{ status }] = await Promise.all([released(ns, 'a'), released(ns, 'b')]);
  await serves('a', 'a one 2.0.0');
  const shipped = Object.keys({ ...(await topLayer(status.image)), ...(await topLayer(status.image, 2)) });
  expect(shipped).toContain('app/lib/index.js');
  expect(shipped.filter((path) => path.includes('apps/b'))).toEqual([]);

  await repo.commit({ 'README.md': 'Shop' });
  await consistently(async () => expect(await releases()).toBe('a-1 b-1'), { timeout: 3000 });
  await repo.commit(code('a', 'new'));
  await serves('a', 'new one 2.0.0');
  expect(await releases()).toBe('a-1 a-2 b-1');
  await repo.commit(library('two'));
  await Promise.all([serves('a', 'new two 2.0.0'), serves('b', 'b two 2.0.0')]);
  expect(await releases()).toBe('a-1 a-2 a-3 b-1 b-2');
});

test('a git dependency, a native module that links libssl, and os.userInfo() work on the slim image', async ({
  ns,
}) => {
  const addon = await Repo.create({
    ...pkg({ name: 'addon', version: '1.0.0', main: 'build/Release/addon.node' }),
    'binding.gyp': JSON.stringify({
      targets: [{ target_name: 'addon', sources: ['addon.c'], libraries: ['-Wl,--no-as-needed', '-lssl'] }],
    }),
    'addon.c': '#include <node_api.h>\nNAPI_MODULE_INIT() { return exports; }\n',
  });
  const loaded = "(require('addon'), require('fs').readFileSync('/proc/self/maps', 'utf8'))";
  const values = `[/\\s\\/(usr\\/)?lib\\/\\S*libssl/.test(${loaded}), require('fs').existsSync('/usr/bin/git'), require('os').userInfo().uid]`;
  const files = { ...pkg({ dependencies: { addon: `git+${addon.url}` } }), ...server(`${values}.join()`) };
  expect(await serve(ns, files)).toBe('true,false,65532');
});
