import { expect, test } from 'vitest';
import { buildFailure } from '../../../lib/build/failure.ts';
import { inspect } from '../../../lib/build/project.ts';
import { inlineSource } from '../../../lib/source/source.ts';
import type { FunctionResource, FunctionSpec } from '../../../crds/function.ts';

type Texts = Record<string, string>;

async function recipeOf(files: Texts, build = {}) {
  return (await inspect({ build } as FunctionSpec, inlineSource(files))).recipe;
}

const manifest = (fields: object) => ({ 'package.json': JSON.stringify(fields) });
const GO_MOD = { 'go.mod': 'module example.com/app' };

test.for<[Texts, string]>([
  [{ Dockerfile: '', ...GO_MOD }, 'buildah'],
  [{ ...GO_MOD, 'main.go': 'package main', ...manifest({}) }, 'static'],
  [{ 'requirements.txt': '', 'app.py': '', ...manifest({}) }, 'python'],
  [{ Dockerfile: '', 'server.js': '', 'func.yaml': 'runtime: node' }, 'node'],
  [{ Dockerfile: '', 'func.yaml': 'runtime: rust' }, 'buildah'],
  [{ Dockerfile: '', 'server.js': '', '.funcignore': 'Dockerfile' }, 'node'],
])('%j builds on %s', async ([files, base]) => expect((await recipeOf(files)).base).toBe(base));

test("the spec's runtime wins over func.yaml's", async () => {
  const files = { 'main.py': '', 'server.js': '', 'func.yaml': 'runtime: node' };
  expect((await recipeOf(files, { runtime: 'python' })).base).toBe('python');
});

test.for<[Texts, string]>([
  [manifest({ scripts: { start: 'node lib/main.js' } }), 'node lib/main.js'],
  [{ ...manifest({}), Procfile: 'web: node web.js\r\n' }, 'node web.js'],
  [{ 'index.js': 'app.listen(8080)' }, "node './index.js'"],
  [{ 'index.js': 'module.exports = () => 1' }, "faas-js-runtime './index.js'"],
  [{ 'app.py': '' }, 'python3 app.py'],
  [{ 'function/__init__.py': 'event = scope["event"]' }, 'python3 .funcflow/serve.py cloudevent'],
])('%j starts with %s', async ([files, command]) => {
  expect((await recipeOf(files)).generated['.funcflow/start']).toContain(`exec env ${command}\n`);
});

test.for<[Texts, RegExp]>([
  [{ 'package.json': '{' }, /package.json is not valid.*mend it/],
  [manifest({}), /nothing to run; add a start script/],
  [{ 'pyproject.toml': '[', 'main.py': '' }, /pyproject.toml is not valid.*mend it/],
  [{ ...GO_MOD, 'lib.go': 'package lib' }, /no one thing to run; give the root package/],
  [{ 'func.yaml': 'runtime: rust' }, /"rust", which is not built in; add a Dockerfile/],
  [{ 'server.js': '', 'a.bin': '', '.gitattributes': '*.bin filter=lfs' }, /a.bin is kept in Git LFS/],
  [{ '../server.js': '' }, /use a plain relative path/],
])('%j is refused with its mend', async ([files, message]) => {
  await expect(recipeOf(files)).rejects.toMatchObject({ nonRetryable: true, message: expect.stringMatching(message) });
});

test.for<Texts>([
  { 'server.js': '', ...manifest({ dependencies: { lib: 'file:./lib' } }) },
  { 'server.js': '', ...manifest({ scripts: { postinstall: 'node fetch.js' } }) },
  { 'main.py': '', 'requirements.txt': '-r base.txt' },
])('an install that reads the source is not cached by its manifests: %j', async (files) => {
  const { dependencies, compile } = await recipeOf(files);
  expect(dependencies).toBeUndefined();
  expect(compile?.script).toContain('install');
});

test.for([
  [1, 'npm error code E401', 'AuthenticationFailed', 'name it in build.packagesSecretRef'],
  [1, 'index.ts(401,3): error TS2322', 'BuildFailed', 'exited with code 1'],
  [124, '', 'BuildTimeout', 'build.timeout (1m)'],
] as const)('exit code %i after %j is %s', ([code, log, type, words]) => {
  const fn = { metadata: { name: 'app' }, spec: { build: { timeout: '1m' } } } as FunctionResource;
  expect(buildFailure(fn, code, log)).toMatchObject({ type, message: expect.stringContaining(words) });
});
