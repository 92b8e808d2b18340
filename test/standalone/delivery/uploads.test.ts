import { hash, randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'yaml';
import { answer, server } from '../../support/building/index.ts';
import { eventually, expect, funcflow, IMAGES, run, sandbox, services, test } from '../../support/index.ts';
import { tempFolder } from '../../support/mocks.ts';
import { deleteOperatorPod, operatorIsReady } from '../../support/operator.ts';

function folderOf(files: Record<string, string | Buffer>, dir = tempFolder()): string {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}

test("a large folder goes up with a namespace's rights alone, and outlives the operator's pod", async ({ ns }) => {
  const model = randomBytes(24 * 1024 * 1024);
  const says = `JSON.stringify([fs.readdirSync('/app').sort(), require('crypto').hash('sha256', fs.readFileSync('link'))])`;
  const dir = folderOf({
    ...server(says.replaceAll('fs.', "require('fs').")),
    'model.bin': model,
    '.gitignore': '.env',
    '.env': 'secret',
    '.funcignore': 'notes',
    'notes/todo': 'secret',
  });
  symlinkSync('model.bin', join(dir, 'link'));
  await ns.kubectl('create', 'rolebinding', 'developer', '--clusterrole=edit', `--serviceaccount=${ns.name}:default`);
  const kubeconfig = parse(readFileSync(sandbox.kubeconfig, 'utf8'));
  kubeconfig.users[0].user = { token: await ns.kubectl('create', 'token', 'default') };
  const own = join(folderOf({ config: stringify(kubeconfig) }), 'config');

  await ns.funcflow('deploy', 'app', '--from', dir, '--kubeconfig', own);
  const expected = [
    ['.funcflow', '.funcignore', '.gitignore', 'link', 'model.bin', 'server.js'],
    hash('sha256', model),
  ];
  expect(JSON.parse(await answer(ns, 'app'))).toEqual(expected);

  const pieces = async () => (await ns.kubectl('get', 'secrets', '--output=name')).split('\n');
  const before = await pieces();
  folderOf({ '.funcignore': 'notes\n' }, dir);
  await ns.funcflow('deploy', 'app', '--from', dir, '--kubeconfig', own);
  const after = await pieces();
  expect([after.length, after.filter((name) => !before.includes(name)).length]).toEqual([before.length, 1]);

  await deleteOperatorPod();
  await operatorIsReady();
  expect(await ns.funcflow('rebuild', 'app')).toContain('app is Ready');
  expect(JSON.parse(await answer(ns, 'app'))).toEqual(expected);
});

test('a member of a workspace takes along what it needs, and no other member', async ({ ns }) => {
  const dir = folderOf({
    'package.json': JSON.stringify({ private: true, workspaces: ['packages/*'] }),
    'packages/words/package.json': JSON.stringify({ name: 'words', version: '1.0.0' }),
    'packages/words/index.js': "module.exports = 'shared';",
    'packages/app/package.json': JSON.stringify({ name: 'app', dependencies: { words: '*' } }),
    'packages/app/server.js': server("require('words')")['server.js'],
    'packages/other/package.json': JSON.stringify({ name: 'other' }),
    'packages/other/large.bin': randomBytes(3_000_000),
  });
  await ns.funcflow('deploy', 'app', '--from', join(dir, 'packages/app'));
  expect(await answer(ns, 'app')).toBe('shared');
  expect(await ns.list('Secret')).toHaveLength(1);
});

test('a watch releases each save, prints the log, and goes on after a broken file and an outage', async ({
  ns,
  onTestFinished,
}) => {
  const code = (text: string) => server(`(console.log('called ${text}'), '${text}')`);
  const dir = folderOf(code('one'));
  const watch = run(['funcflow', 'deploy', 'app', '--from', dir, '--watch', '-n', ns.name], { reject: false });
  onTestFinished(() => void watch.kill());
  let printed = '';
  for (const stream of [watch.stdout, watch.stderr]) stream.on('data', (chunk) => (printed += chunk));
  const until = (text: string) =>
    eventually(
      async () => {
        expect(await answer(ns, 'app')).toBe(text);
        expect(printed).toContain(`called ${text}`);
      },
      { timeout: 120_000 },
    );
  await until('one');
  folderOf({ 'package.json': '{' }, dir);
  await eventually(() => expect(printed).toContain('package.json is not valid'));
  folderOf({ 'package.json': '{}', ...code('two') }, dir);
  await until('two');
  await services.kill('apiserver');
  await services.start('apiserver');
  printed = '';
  await until('two');
});

test.concurrent.for(['static', 'dockerfile', 'python', 'go', 'typescript', 'rust', 'java'])(
  'a new %s project answers',
  async (runtime, { ns }) => {
    const dir = join(sandbox.path('created'), ns.name);
    await funcflow('create', dir, '--runtime', runtime);
    // The sandbox cannot reach Docker Hub.
    const dockerfile = join(dir, 'Dockerfile');
    if (runtime === 'dockerfile')
      writeFileSync(dockerfile, readFileSync(dockerfile, 'utf8').replace(/=.*/, `=${IMAGES.node}`));
    await ns.funcflow('deploy', 'app', '--from', dir);
    expect(await answer(ns, 'app')).toContain('Hello');
  },
);
