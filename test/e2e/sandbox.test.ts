import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROXY_URL } from '../../src/sandbox/network.ts';
import {
  crane,
  credentials,
  eventually,
  expect,
  IMAGES,
  privateNpm,
  privateRegistry,
  Repo,
  runInCluster,
  sandbox,
  test,
} from '../support/index.ts';

const listRefs = (url: string, env = {}, ...config: string[]) =>
  runInCluster(['git', ...config, 'ls-remote', '--symref', url], {
    reject: false,
    env: { GIT_TERMINAL_PROMPT: '0', ...env },
  });

test('a Service resolves and answers, for the harness and under exec', async ({ ns }) => {
  const command = ['node', '-e', "require('http').createServer((_, res) => res.end('hi')).listen(8080)"];
  const spec = { terminationGracePeriodSeconds: 0, containers: [{ name: 'web', image: IMAGES.node, command }] };
  await ns.apply({ kind: 'Pod', metadata: { name: 'server', labels: { app: 'web' } }, spec });
  const ports = [{ port: 80, targetPort: 8080 }];
  await ns.apply({ kind: 'Service', metadata: { name: 'web' }, spec: { selector: { app: 'web' }, ports } });

  expect((await eventually(() => ns.call('web', { timeout: 1000 }))).body).toBe('hi');
  expect((await runInCluster(['curl', '-s', `http://web.${ns.name}.svc`])).stdout).toBe('hi');
  expect(await ns.kubectl('exec', 'server', '--', 'getent', 'hosts', 'web')).toContain(
    `web.${ns.name}.svc.cluster.local`,
  );
});

test('publishing mirrors branches, tags, deletions and force pushes to one URL', async () => {
  const repo = await Repo.create({ 'a.txt': 'one' });
  const { url } = repo;
  const side = await repo.branch('side', { 'b.txt': 'side' });
  await repo.tag('gone');
  await repo.git('tag', '--delete', 'gone');
  const head = await repo.forcePush({ 'a.txt': 'two' });

  expect(repo.url).toBe(url);
  expect((await listRefs(url)).stdout.split('\n')).toEqual([
    'ref: refs/heads/main\tHEAD',
    `${head}\tHEAD`,
    `${head}\trefs/heads/main`,
    `${side}\trefs/heads/side`,
  ]);
});

test('a private repository needs a password, a token or a key', async () => {
  const { username, password, bearerToken } = credentials.git;
  const https = await Repo.create({}, { access: 'https' });
  expect((await listRefs(https.url)).failed).toBe(true);
  expect((await listRefs(https.url.replace('https', 'http'))).failed).toBe(true);
  expect((await listRefs(https.url.replace('//', `//${username}:${password}@`))).stdout).toContain(https.head);
  const header = `http.extraHeader=Authorization: Bearer ${bearerToken}`;
  expect((await listRefs(https.url, {}, '-c', header)).stdout).toContain(https.head);

  const ssh = await Repo.create({}, { access: 'ssh' });
  writeFileSync(join(ssh.dir, 'known_hosts'), credentials.ssh.knownHosts);
  const client = `ssh -F none -o BatchMode=yes -o IdentitiesOnly=yes -o UserKnownHostsFile=${ssh.dir}/known_hosts -i`;
  const withKey = (key: string) => listRefs(ssh.url, { GIT_SSH_COMMAND: `${client} ${sandbox.path('private', key)}` });
  expect((await withKey('ssh-host')).stderr).toContain('Permission denied');
  expect((await withKey('ssh-user')).stdout).toContain(ssh.head);
});

test('the private registry needs a password, with which the kubelet pulls', async ({ ns }) => {
  const image = `${privateRegistry.host}/${ns.name}/pause:1`;
  await expect(crane('copy', IMAGES.pause, image)).rejects.toThrow(/UNAUTHORIZED|401/);
  const { dir } = await Repo.create({ 'config.json': privateRegistry.dockerConfigJson() });
  await runInCluster(['crane', 'copy', IMAGES.pause, image], { env: { DOCKER_CONFIG: dir } });

  await ns.applySecret(
    'pull',
    { '.dockerconfigjson': privateRegistry.dockerConfigJson() },
    'kubernetes.io/dockerconfigjson',
  );
  const spec = { imagePullSecrets: [{ name: 'pull' }], containers: [{ name: 'pause', image }] };
  await ns.apply({ kind: 'Pod', metadata: { name: 'pause' }, spec });
  await eventually(async () => expect((await ns.get('Pod', 'pause')).status.phase).toBe('Running'));
});

test('the private npm registry needs its token', async () => {
  const install = async (npmrc: string) => {
    const { dir } = await Repo.create({ '.npmrc': npmrc, 'package.json': '{}' });
    const flags = [
      '--no-audit',
      '--no-update-notifier',
      `--cache=${dir}/cache`,
      `--cafile=${sandbox.path('ca-bundle.crt')}`,
    ];
    await runInCluster(['npm', 'install', `--prefix=${dir}`, ...flags, privateNpm.package.name], { cwd: dir });
    return (await runInCluster(['node', '-p', `require('${privateNpm.package.name}').message`], { cwd: dir })).stdout;
  };
  await expect(install(privateNpm.npmrc('wrong'))).rejects.toThrow(/E401/);
  expect(await install(privateNpm.npmrc())).toBe(privateNpm.package.message);
});

test("the proxy does not lead to the host's loopback", async () => {
  const ownRegistry = `http://127.0.0.1:${sandbox.assertRunning().ports.registry}/v2/`;
  const { stdout } = await runInCluster(['curl', '-si', '--noproxy', '', '--proxy', PROXY_URL, ownRegistry]);
  expect(stdout).toMatch(/^HTTP\/1.1 403/);
});
