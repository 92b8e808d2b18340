import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { toolsetPath } from '../../src/bootstrap/toolchain.js';
import { caBundle } from '../../src/sandbox/credentials.ts';
import { BASE_IMAGES } from '../../src/sandbox/images/catalog.ts';
import { ensureLayer } from '../../src/sandbox/images/layer.ts';
import { pushImage } from '../../src/sandbox/images/push.ts';
import { filesLayer } from '../../src/sandbox/images/recipes.ts';
import { packagePath } from '../../src/bootstrap/package.ts';
import { expect, installOperator, REGISTRY, Repo, run, sandbox, system, test } from '../support/index.ts';
import { releaseAndCall } from '../support/install/functions.ts';

/** Stands in for the public images of the tools. conda-forge has no krane, so crane takes its place. */
async function pushToolsImage() {
  const reference = `${REGISTRY}/base/ko-tools:1`;
  const places = { 'ko-app/crane': 'crane', 'ko-app/krane': 'crane', 'ko-app/cosign': 'cosign', syft: 'syft' };
  const files = Object.entries(places).map(([path, tool]) => [
    path,
    { copy: join(toolsetPath('cluster'), 'bin', tool) },
  ]);
  await pushImage(sandbox, reference, [await ensureLayer(filesLayer('ko-tools', Object.fromEntries(files)))], {});
  return reference;
}

/** The sandbox's Node image, trusting what the host trusts: `npm ci` may go through a company proxy. */
async function pushNodeImage() {
  const reference = `${REGISTRY}/base/trusting-node:1`;
  const { layers, config } = BASE_IMAGES.node;
  const trust = await ensureLayer(filesLayer('trust', { 'opt/ca.crt': caBundle(sandbox) }), sandbox.path('layers'));
  const base = await Promise.all(layers.map((layer) => ensureLayer(layer)));
  await pushImage(sandbox, reference, [...base, trust], { Env: [...config.Env!, 'NODE_EXTRA_CA_CERTS=/opt/ca.crt'] });
  return reference;
}

/** The working tree, with the Dockerfile where Funcflow's own `dockerfile` runtime looks for it. */
async function publishCheckout() {
  const { stdout } = await run(['git', 'ls-files', '--cached', '--others', '--exclude-standard'], {
    cwd: packagePath(),
  });
  const paths = stdout.split('\n').filter((path) => existsSync(packagePath(path)));
  return Repo.create({
    ...Object.fromEntries(paths.map((path) => [path, readFileSync(packagePath(path))])),
    Dockerfile: readFileSync(packagePath('deploy/Dockerfile')),
    '.dockerignore': readFileSync(packagePath('deploy/Dockerfile.dockerignore')),
  });
}

test("the Dockerfile's image releases a Function, non-root on a read-only root", async ({ ns, onTestFinished }) => {
  const [node, tools, repo] = await Promise.all([pushNodeImage(), pushToolsImage(), publishCheckout()]);
  const buildArguments = {
    NODE_IMAGE: node,
    CRANE_IMAGE: tools,
    KRANE_IMAGE: tools,
    COSIGN_IMAGE: tools,
    SYFT_IMAGE: tools,
  };
  await ns.applyFunction('operator', {
    source: { git: { url: repo.url } },
    build: { runtime: 'dockerfile', env: Object.entries(buildArguments).map(([name, value]) => ({ name, value })) },
    deploy: { enabled: false },
  });
  const ended = (fn: any) => ['Built', 'Failed'].includes(fn.status.phase);
  const { status } = await ns.waitFor('operator', ended, { timeout: 600_000, interval: 500 });
  expect(status.phase, status.attempt.message).toBe('Built');

  const [repository, digest] = status.image.split('@');
  onTestFinished(() => installOperator());
  await installOperator(`--set=image.repository=${repository},image.digest=${digest}`);

  const inside = (script: string) => system.kubectl('exec', 'deployment/funcflow', '--', 'sh', '-ec', script);
  expect((await system.get('Deployment', 'funcflow')).spec.template.spec.containers[0].image).toBe(status.image);
  expect(await inside('id -u; getent passwd 65532 | cut -d: -f3')).toBe('65532\n65532');
  await expect(inside('touch /var/tmp/file')).rejects.toThrow('Read-only file system');
  await inside('git --version; ssh -V; prlimit --version; crane version; cosign version');
  expect(await inside('ls /app')).toBe('dist\nnode_modules\npackage.json');
  expect(await inside('ls /app/node_modules')).not.toMatch(/^(vitest|eslint)$/m);
  await releaseAndCall(ns, 'hello');
});
