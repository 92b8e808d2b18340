import { readFileSync } from 'node:fs';
import {
  answer,
  BUILD_ONLY,
  buildLog,
  imageConfig,
  released,
  server,
  stalled,
  topLayer,
} from '../support/building/index.ts';
import { crane, describe, expect, IMAGES, REGISTRY, Repo, runInCluster, test } from '../support/index.ts';

const digestOf = ({ status }: Record<string, any>): string => status.image.split('@')[1];
const LONG_PATH = `${'folder/'.repeat(20)}${'n'.repeat(120)}.txt`;

describe.concurrent('images', () => {
  test('files stay as committed, for a non-root user, in an image that names its source', async ({ ns }) => {
    const repo = await Repo.create({
      ...server("require('child_process').execFileSync('./tool')"),
      tool: { executable: '#!/bin/sh\nid -u; cat link' },
      [LONG_PATH]: 'far down',
      link: { symlink: LONG_PATH },
      outside: { symlink: '/etc/passwd' },
      '.funcignore': 'notes/\n*.log\n!kept.log',
      'notes/plan.txt': '',
      'dropped.log': '',
      'kept.log': '',
    });
    await ns.applyFunction('files', { source: { git: { url: repo.url } } });
    const { status } = await released(ns, 'files');
    expect(await answer(ns, 'files')).toBe('65532\nfar down');

    const layer = await topLayer(status.image);
    expect(layer['app/outside']).toMatchObject({ type: 'symlink', linkname: '/etc/passwd', text: '' });
    expect(Object.keys(layer).filter((name) => /notes|\.log|\.git/.test(name))).toEqual(['app/kept.log']);
    expect((await imageConfig(status.image)).config).toMatchObject({
      User: '65532:65532',
      Labels: { 'org.opencontainers.image.source': repo.url, 'org.opencontainers.image.revision': repo.head },
    });
  });

  test('one commit gives one digest, in another repository and with every cache ignored', async ({ ns }) => {
    const manifest = { dependencies: { ms: '2.1.3' }, scripts: { build: 'echo built > made.txt' } };
    const repo = await Repo.create({ ...server('1'), 'package.json': JSON.stringify(manifest) });
    const plain = await Repo.create(server('1'));
    const apply = (name: string, { url }: Repo) => ns.applyFunction(name, { source: { git: { url } }, ...BUILD_ONLY });
    await Promise.all([apply('compiled', repo), apply('first', plain), apply('second', plain)]);
    expect(digestOf(await released(ns, 'first'))).toBe(digestOf(await released(ns, 'second')));

    const digest = digestOf(await released(ns, 'compiled'));
    await ns.signal('compiled', 'rebuild');
    expect(digestOf(await released(ns, 'compiled', 2))).toBe(digest);
    expect(await buildLog(ns, 'compiled', 2)).toContain('added 1 package');
  });

  test.for([
    ['OCI', ['--oci-empty-base'], []],
    ['Docker', [], ['--docker-empty-base']],
  ] as const)("a base index of %s types gives the nodes' platform, in those types only", async (row, { ns }) => {
    const [family, imageFlags, indexFlags] = row;
    const { dir } = await Repo.create({ 'base.txt': '' });
    await runInCluster(['tar', '-cf', 'layer.tar', 'base.txt'], { cwd: dir });
    const base = `${REGISTRY}/bases/${ns.name}`;
    await crane('append', ...imageFlags, `--new_layer=${dir}/layer.tar`, `--new_tag=${base}:bare`);
    for (const arch of ['arm64', 'amd64']) {
      await crane('mutate', `--set-platform=linux/${arch}`, `--tag=${base}:${arch}`, `${base}:bare`);
    }
    await crane('index', 'append', ...indexFlags, '-m', `${base}:arm64`, '-m', `${base}:amd64`, `--tag=${base}:all`);

    const baseImage = `${base}:all@${await crane('digest', `${base}:all`)}`;
    const spec = { source: { inline: server('1') }, build: { baseImage } };
    await ns.applyFunction('native', { ...spec, ...BUILD_ONLY });
    await ns.applyFunction('arm', {
      ...spec,
      deploy: { enabled: false, nodeSelector: { 'kubernetes.io/arch': 'arm64' } },
    });
    const { image } = (await released(ns, 'native')).status;
    expect((await imageConfig(image)).architecture).toBe('amd64');
    expect((await imageConfig((await released(ns, 'arm')).status.image)).architecture).toBe('arm64');

    const { mediaType, config, layers } = JSON.parse(await crane('manifest', image));
    const families = [{ mediaType }, config, ...layers].map((part) => part.mediaType.split('.')[1]);
    expect(families).toEqual(Array(4).fill(family.toLowerCase()));
  });

  test('cosign verifies a signed image, once the Secret has the right password', async ({ ns }) => {
    const { dir } = await Repo.create();
    const cosign = (...args: string[]) =>
      runInCluster(['cosign', ...args], { cwd: dir, env: { COSIGN_PASSWORD: 'open sesame' } });
    await cosign('generate-key-pair');
    const key = readFileSync(`${dir}/cosign.key`, 'utf8');
    await ns.applySecret('signing', { 'cosign.key': key, 'cosign.password': 'mistaken' });
    const build = { signingSecretRef: { name: 'signing' } };
    await ns.applyFunction('signed', { source: { inline: server('1') }, build, ...BUILD_ONLY });
    expect((await stalled(ns, 'signed')).message).toContain('the Secret "signing"');

    await ns.applySecret('signing', { 'cosign.key': key, 'cosign.password': 'open sesame' });
    const fn = await released(ns, 'signed', 2);
    const verify = (image: string) =>
      cosign('verify', '--key=cosign.pub', '--insecure-ignore-tlog', '--allow-http-registry', image);
    expect((await verify(fn.status.image)).stdout).toContain(digestOf(fn));
    await expect(verify(IMAGES.node)).rejects.toThrow(/no signatures/);
  });
});
