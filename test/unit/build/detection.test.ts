import { expect, test } from 'vitest';
import { buildFailure } from '../../../lib/build/failure.ts';
import type { FunctionResource } from '../../../crds/function.ts';
import { projectOf, type Texts } from './support.ts';

const PACKAGE = { 'package.json': '{"scripts":{"start":"node x"}}' };
const GO = { 'go.mod': 'module example.com/app', 'main.go': 'package main\nfunc main() {}' };
const PYTHON = { 'requirements.txt': '', 'app.py': '' };
const POINTER = 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n';

test.for<[Texts, string]>([
  [{ Dockerfile: '', ...GO }, 'dockerfile'],
  [{ ...GO, ...PACKAGE }, 'go'],
  [{ ...PYTHON, ...PACKAGE, 'tsconfig.json': '{}' }, 'python'],
  [{ ...PYTHON, ...PACKAGE, Procfile: 'web: npm start' }, 'node'],
  [{ 'requirements.txt': '', 'server.js': '' }, 'node'],
  [{ 'requirements.txt': '', 'tools/main.py': '', 'server.js': 'app.listen(1)' }, 'node'],
  [{ ...PACKAGE, 'tsconfig.json': '{}', 'index.html': '' }, 'typescript'],
  [{ 'public/index.html': '' }, 'static'],
  [{ Dockerfile: '', 'server.js': '', 'func.yaml': 'runtime: node' }, 'node'],
  [{ Dockerfile: '', 'func.yaml': 'runtime: rust' }, 'dockerfile'],
  [{ Dockerfile: '', 'server.js': '', '.funcignore': 'Dockerfile' }, 'node'],
])('%j is built as %s', async ([files, runtime]) =>
  expect((await projectOf(files)).detected.runtime.value).toBe(runtime),
);

test("the spec's runtime wins over func.yaml's", async () => {
  const files = { 'main.py': '', 'server.js': '', 'func.yaml': 'runtime: node' };
  expect((await projectOf(files, { runtime: 'python' })).detected.runtime).toEqual({
    value: 'python',
    from: 'build.runtime',
  });
});

test.for<[Texts, RegExp]>([
  [{ 'package.json': '{' }, /package.json is not valid.*fix it/],
  [{ 'package.json': '{}' }, /nothing to run; add a start script.*or set deploy.command/],
  [{ 'func.yaml': 'runtime: ruby' }, /"ruby", which is not built in; add a Dockerfile/],
  [{ Gemfile: '', 'public/index.html': '', ...PACKAGE }, /Gemfile belongs to a language that is not built in/],
  [{ 'index.html': '', '_config.yml': '' }, /_config.yml needs a program that is not built in/],
])('%j is refused with its fix', async ([files, message]) => {
  await expect(projectOf(files)).rejects.toMatchObject({ nonRetryable: true, message: expect.stringMatching(message) });
});

test.for([
  ['.gitattributes', '*.bin'],
  ['.gitattributes', 'apps/a/data/**'],
  ['apps/.gitattributes', '/a/data/*.bin'],
  ['apps/a/.gitattributes', '*.bin'],
  ['apps/a/data/.gitattributes', '/model.bin'],
])('a Git LFS pointer by the rule in %s for %s stalls, and the file itself does not', async ([place, pattern]) => {
  const files = { 'apps/a/server.js': '', [place]: `${pattern} filter=lfs diff=lfs -text\r\n` };
  const withModel = (content: string) => projectOf({ ...files, 'apps/a/data/model.bin': content }, { path: 'apps/a' });
  await expect(withModel(POINTER)).rejects.toThrow(`apps/a/data/model.bin is kept in Git LFS by ${place}`);
  expect((await withModel('weights')).ships('data/model.bin')).toBe(true);
});

test.for([
  [1, 'npm error code E401', 'AuthenticationFailed', 'name it in build.packagesSecretRef'],
  [1, 'index.ts(401,3): error TS2322', 'BuildFailed', 'exited with code 1'],
  [124, '', 'BuildTimeout', 'build.timeout (1m)'],
] as const)('exit code %i after %j is %s', ([code, log, type, words]) => {
  const fn = { metadata: { name: 'app' }, spec: { build: { timeout: '1m' } } } as FunctionResource;
  expect(buildFailure(fn, code, log)).toMatchObject({ type, message: expect.stringContaining(words) });
});
