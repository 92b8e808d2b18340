import { answer, BUILD_ONLY, topLayer, released, server, stalled } from '../support/building/index.ts';
import {
  credentials,
  describe,
  expect,
  IMAGES,
  privateNpm,
  privateRegistry,
  Repo,
  runInCluster,
  test,
  type Namespace,
} from '../support/index.ts';

const secretRef = { name: 'key' };
const { username, password, bearerToken } = credentials.git;
const { identity, knownHosts } = credentials.ssh;

async function expectStall(ns: Namespace, name: string, reason: string, release = 1): Promise<void> {
  const message = expect.stringContaining('the Secret "key"');
  expect(await stalled(ns, name, release)).toMatchObject({ status: 'True', reason, message });
}

describe.concurrent('a wrong credential stalls and names its Secret, and mending that resumes', () => {
  test.for([
    ['a password', { username, password: 'mistaken' }, { username, password }],
    ['a bearer token', { bearerToken: 'mistaken' }, { bearerToken }],
  ] as const)('git over HTTPS with %s', async ([, wrong, right], { ns }) => {
    const repo = await Repo.create(server('1'), { access: 'https' });
    await ns.applySecret('key', wrong);
    await ns.applyFunction('private', { source: { git: { url: repo.url, secretRef } }, ...BUILD_ONLY });
    await expectStall(ns, 'private', 'AuthenticationFailed');
    await ns.applySecret('key', right);
    expect((await released(ns, 'private', 2)).status.commit).toBe(repo.head);
  });

  test('git over SSH, where the host key and the identity are both checked', async ({ ns }) => {
    const repo = await Repo.create(server('1'), { access: 'ssh' });
    const keygen = 'ssh-keygen -q -t ed25519 -N "" -f other && cat other.pub other';
    const [otherPublic, ...otherPrivate] = (await runInCluster(['sh', '-c', keygen], { cwd: repo.dir })).stdout.split(
      '\n',
    );
    await ns.applySecret('key', { identity, known_hosts: `${knownHosts.split(' ')[0]} ${otherPublic}` });
    await ns.applyFunction('private', { source: { git: { url: repo.url, secretRef } }, ...BUILD_ONLY });
    await expectStall(ns, 'private', 'HostKeyUnknown');
    await ns.applySecret('key', { identity: otherPrivate.join('\n'), known_hosts: knownHosts });
    await expectStall(ns, 'private', 'AuthenticationFailed', 2);
    await ns.applySecret('key', { identity, known_hosts: knownHosts });
    expect((await released(ns, 'private', 3)).status.commit).toBe(repo.head);
  });

  test('a private registry, for the base, the push and the pull', async ({ ns }) => {
    const baseImage = `${privateRegistry.host}/${ns.name}/base:1`;
    const { dir } = await Repo.create({ 'config.json': privateRegistry.dockerConfigJson() });
    await runInCluster(['crane', 'copy', IMAGES.node, baseImage], { env: { DOCKER_CONFIG: dir } });
    const setLogin = (json: string) =>
      ns.applySecret('key', { '.dockerconfigjson': json }, 'kubernetes.io/dockerconfigjson');

    await setLogin(privateRegistry.dockerConfigJson('mistaken'));
    const repository = `${privateRegistry.host}/${ns.name}/a/deep/path`;
    await ns.applyFunction('private', {
      source: { inline: server("'hi'") },
      build: { repository, baseImage, secretRef },
    });
    await expectStall(ns, 'private', 'AuthenticationFailed');
    await setLogin(privateRegistry.dockerConfigJson());
    expect((await released(ns, 'private', 2)).status.image).toContain(`${repository}@sha256:`);
    expect(await answer(ns, 'private')).toBe('hi');
  });

  // The npm registry is the sandbox's stand-in, with one package.
  test('a private npm registry, whose token stays out of the image', async ({ ns }) => {
    const { name, version, message } = privateNpm.package;
    const inline = { ...server('1'), 'package.json': JSON.stringify({ dependencies: { [name]: version } }) };
    await ns.applySecret('key', { '.npmrc': privateNpm.npmrc('mistaken') });
    await ns.applyFunction('private', { source: { inline }, build: { packagesSecretRef: secretRef }, ...BUILD_ONLY });
    await expectStall(ns, 'private', 'AuthenticationFailed');
    await ns.applySecret('key', { '.npmrc': privateNpm.npmrc() });
    const { status } = await released(ns, 'private', 2);

    const dependencies = await topLayer(status.image, 2);
    expect(dependencies[`app/node_modules/${name}/index.js`]?.text).toContain(message);
    expect(JSON.stringify([dependencies, await topLayer(status.image)])).not.toContain(privateNpm.token);
  });
});
