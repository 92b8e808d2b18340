import { appendFile, cp, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';

const root = resolve(import.meta.dirname, '../../..');
const read = (path: string) => readFile(resolve(root, path), 'utf8');
const generate = (cwd: string, ...args: string[]) =>
  execa(process.execPath, ['deploy/generate.ts', ...args], { cwd, reject: false });

async function scratch() {
  const folder = await mkdtemp(join(tmpdir(), 'funcflow-generate-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

test('no generated file is stale', { timeout: 60_000 }, async () => {
  expect(await generate(root, '--check')).toMatchObject({ stderr: '', exitCode: 0 });
});

test('the check names what a change to the chart has made stale', { timeout: 60_000 }, async () => {
  const copy = await scratch();
  for (const path of ['crds', 'lib', 'deploy', 'docs/api.md', 'package.json']) {
    await cp(join(root, path), join(copy, path), { recursive: true });
  }
  await symlink(join(root, 'node_modules'), join(copy, 'node_modules'));
  await appendFile(join(copy, 'deploy/chart/files/rules.yaml'), '- {apiGroups: [a], resources: [b], verbs: [get]}\n');

  const { exitCode, stderr } = await generate(copy, '--check');
  expect(exitCode).toBe(1);
  for (const path of ['manifest/install.yaml', 'ocm/template.yaml', 'clusterserviceversion.yaml']) {
    expect(stderr).toContain(`${path} is stale`);
  }
});

test('your own values reach the manifest, the bundle and the add-on', { timeout: 60_000 }, async () => {
  const out = await scratch();
  await writeFile(join(out, 'values.yaml'), 'temporal: {address: "temporal.example.com:7233"}');
  expect((await generate(root, '--values', join(out, 'values.yaml'), '--out', out)).exitCode).toBe(0);
  for (const path of [
    'manifest/install.yaml',
    'ocm/template.yaml',
    'olm/manifests/funcflow.clusterserviceversion.yaml',
  ]) {
    expect(await read(join(out, path))).toContain('temporal.example.com:7233');
  }
});

test("the chart has the package's version", async () => {
  const { version } = JSON.parse(await read('package.json')) as { version: string };
  expect(parse(await read('deploy/chart/Chart.yaml'))).toMatchObject({ version, appVersion: version });
});

test('the hub has a value for every variable of the add-on, since it blanks the others', async () => {
  const used = new Set(
    [...(await read('deploy/ocm/template.yaml')).matchAll(/\{\{(.*?)\}\}/g)].map((match) => match[1]),
  );
  const settings = parseAllDocuments(await read('deploy/ocm/addon.yaml'))[1]?.toJS() as {
    spec: { customizedVariables: { name: string }[] };
  };
  expect(used).toEqual(new Set(['CLUSTER_NAME', ...settings.spec.customizedVariables.map(({ name }) => name)]));
});

test('every link in the API reference has its heading', async () => {
  const page = await read('docs/api.md');
  const anchors = [...page.matchAll(/^#+ (.*)$/gm)].map((match) => match[1]?.toLowerCase().replaceAll('.', ''));
  const links = [...page.matchAll(/\]\(#(\w+)\)/g)].map((match) => match[1]);
  expect(links).toContain('functionspecsourcegit');
  expect(anchors).toEqual(expect.arrayContaining(links));
});
