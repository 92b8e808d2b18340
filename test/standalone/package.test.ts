import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../src/bootstrap/package.ts';
import { saying } from '../support/install/servers.ts';

async function tarball(folder: string) {
  await execa({ cwd: packagePath() })`npm pack --pack-destination ${folder}`;
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.tgz'))!,
  );
}

const gitUrl = async () => `git+${pathToFileURL(packagePath())}`;

test.each([
  ['a tarball', tarball],
  ['a git URL', gitUrl],
])('installed from %s, the sandbox starts and a Function becomes Ready', async (_, source) => {
  const cwd = mkdtempSync(join(tmpdir(), 'funcflow-package-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const outside = execa({ cwd, env: { FUNCFLOW_SANDBOX: `test-run-${process.pid}` } });
  writeFileSync(join(cwd, 'package.json'), '{}');
  await outside`npm install --no-audit --no-fund --prefer-offline ${await source(cwd)}`;

  const installed = readdirSync(join(cwd, 'node_modules/funcflow'), { recursive: true, encoding: 'utf8' });
  const unneeded = /^(test|docs|examples|workflows|activities|lib|crds)\b|^(src|deploy)\/.*\.ts$/;
  expect(installed.filter((path) => unneeded.test(path))).toEqual([]);

  const funcflow = join(cwd, 'node_modules/.bin/funcflow');
  onTestFinished(async () => void (await outside`${funcflow} sandbox down`), 120_000);
  await outside`${funcflow} sandbox up`;
  const hello = {
    apiVersion: 'funcflow.dev/v1alpha1',
    kind: 'Function',
    metadata: { name: 'hello' },
    spec: saying('hi'),
  };
  await outside({ input: JSON.stringify(hello) })`${funcflow} sandbox exec -- kubectl apply --filename=-`;
  await outside`${funcflow} sandbox exec -- kubectl wait fn/hello --for=condition=Ready --timeout=120s`;
  const answer = await outside`${funcflow} sandbox exec -- ${funcflow} invoke hello`;
  expect(answer.stdout).toBe('hi');
});
