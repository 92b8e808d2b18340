import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUILD_ONLY, buildLog, released, server } from '../../support/building/index.ts';
import {
  crane,
  eventually,
  expect,
  IMAGES,
  privateRegistry,
  REGISTRY,
  Repo,
  runInCluster,
  test,
} from '../../support/index.ts';
import { tempFolder } from '../../support/mocks.ts';
import { heldBuild, runningBuild } from '../../support/releases.ts';

test("cosign verifies the SBOM and the provenance, and the SBOM has the locked packages and the base's", async ({
  ns,
}) => {
  const dir = tempFolder();
  const cosign = async (...args: string[]) =>
    (await runInCluster(['cosign', ...args], { cwd: dir, env: { COSIGN_PASSWORD: 'password' } })).stdout;
  await cosign('generate-key-pair');
  await ns.applySecret('key', {
    'cosign.key': readFileSync(join(dir, 'cosign.key'), 'utf8'),
    'cosign.password': 'password',
  });
  const repo = await Repo.create({}, { from: 'examples/node' });
  await ns.applyFunction('app', {
    source: { git: { url: repo.url } },
    build: { signingSecretRef: { name: 'key' } },
    ...BUILD_ONLY,
  });
  const { image, baseImage } = (await released(ns, 'app')).status;

  const printed = JSON.parse(await ns.funcflow('sbom', 'app'));
  const verified = async (type: string) => {
    const flags = ['--key=cosign.pub', '--insecure-ignore-tlog', '--new-bundle-format=false', '--allow-http-registry'];
    return JSON.parse(
      Buffer.from(
        JSON.parse(await cosign('verify-attestation', ...flags, `--type=${type}`, image)).payload,
        'base64',
      ).toString(),
    );
  };
  const sbom = await verified('cyclonedx');
  expect(sbom.predicate).toEqual(printed);
  expect(JSON.parse(await cosign('download', 'sbom', '--allow-http-registry', image))).toEqual(printed);
  const listed = printed.components.map(({ name, version }: any) => `${name}@${version}`);
  const locked = Object.entries<any>(JSON.parse(readFileSync(join(repo.dir, 'package-lock.json'), 'utf8')).packages)
    .filter(([path, { dev, optional }]) => path && !dev && !optional)
    .map(([path, { version }]) => `${path.split('node_modules/').at(-1)}@${version}`);
  expect(locked.length).toBeGreaterThan(20);
  expect(locked.filter((one) => !listed.includes(one))).toEqual([]);
  expect(printed.components.map(({ purl }: any) => purl)).toContainEqual(
    expect.stringMatching(/^pkg:deb\/debian\/libc6@/),
  );

  const { subject, predicate } = await verified('slsaprovenance1');
  expect(subject[0].digest.sha256).toBe(image.split('sha256:')[1]);
  expect(predicate.buildDefinition.resolvedDependencies.map(({ digest }: any) => digest)).toEqual([
    { gitCommit: repo.head },
    { sha256: baseImage.split('sha256:')[1] },
  ]);
});

test('an image in a private registry gets its SBOM too', async ({ ns }) => {
  await ns.applySecret(
    'login',
    { '.dockerconfigjson': privateRegistry.dockerConfigJson() },
    'kubernetes.io/dockerconfigjson',
  );
  const build = { repository: `${privateRegistry.host}/${ns.name}/app`, secretRef: { name: 'login' } };
  await ns.applyFunction('app', { source: { inline: server("'hi'") }, build, ...BUILD_ONLY });
  await released(ns, 'app');
  expect(await ns.funcflow('sbom', 'app')).toContain('pkg:deb/debian/libc6');
});

test('a moved base reaches three Functions at a time, and one whose gate fails keeps serving', async ({ ns }) => {
  const base = `${REGISTRY}/${ns.name}/base:1`;
  await crane('mutate', IMAGES.node, '--env=WORD=old', `--tag=${base}`);
  const repo = await Repo.create(server('process.env.WORD'));
  const names = ['a', 'b', 'c', 'd', 'e', 'picky'];
  for (const name of names)
    await ns.applyFunction(
      name,
      {
        source: { git: { url: repo.url, interval: '5s' } },
        build: { baseImage: base, followBase: true, sbom: false },
        invoke: { expect: { bodyContains: name === 'picky' ? 'old' : '' } },
        rollout: { bake: '0s' },
      },
      { labels: { kind: name === 'picky' ? 'picky' : 'plain' } },
    );
  for (const name of names) await released(ns, name);
  await crane('mutate', IMAGES.node, '--env=WORD=new', `--tag=${base}`);
  for (const name of names)
    await ns.waitFor(name, ({ status }) => status.attempt.number === 2 && status.attempt.finishedAt);

  const spans = (await ns.list('Release'))
    .filter(({ spec }) => spec.number === 2)
    .map(({ status }) => [status.startedAt, status.promotedAt ?? status.stepStartedAt ?? status.finishedAt]);
  const atOnce = spans.map(([start]) => spans.filter(([from, to]) => from <= start && start < to).length);
  expect(Math.max(...atOnce)).toBeLessThanOrEqual(3);
  await eventually(async () =>
    expect(await Promise.all(names.map(async (name) => (await ns.call(name)).body))).toEqual([
      ...Array(5).fill('new'),
      'old',
    ]),
  );

  await ns.funcflow('rollback', 'a');
  const lines = (await ns.funcflow('rebuild', '-l', 'kind=plain')).split('\n').sort();
  expect(lines).toEqual([
    expect.stringMatching(/a: skipped/),
    ...names.slice(1, 5).map((name) => `${ns.name}/${name}: Ready`),
  ]);
  expect([(await ns.call('a')).body, (await ns.get('Function', 'picky')).status.attempt.number]).toEqual(['old', 2]);
  expect(await ns.funcflow('status', '-A', '--bases')).toMatch(new RegExp(`${ns.name} +picky .*${base}@sha256`));
});

test('`deploy --git` waits for the commit that the remote has now', async ({ ns }) => {
  const repo = await Repo.create(server("'one'"));
  await ns.funcflow('deploy', 'app', '--git', repo.url);
  const commit = await repo.commit(server("'two'"));
  expect(JSON.parse(await ns.funcflow('deploy', 'app', '--git', repo.url, '-o', 'json')).status.commit).toBe(commit);
  await eventually(async () => expect((await ns.call('app')).body).toBe('two'));
});

test('a build that was superseded keeps its log', async ({ ns }) => {
  await ns.applyFunction('app', { source: { inline: heldBuild('one') } });
  await runningBuild(ns, 'app');
  await ns.applyFunction('app', { source: { inline: server("'two'") } });
  await released(ns, 'app', 2);
  await eventually(() => buildLog(ns, 'app', 1).then(Boolean));
  expect(await ns.funcflow('logs', 'app', '--release=1')).toContain('build in ');
});
