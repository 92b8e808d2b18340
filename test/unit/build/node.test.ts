import { execa } from 'execa';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { startScript } from '../../../lib/build/start-script.ts';
import { baseImages } from '../../../lib/support/base-images.ts';
import { projectOf, type Texts } from './support.ts';

const pkg = (fields: object) => ({ 'package.json': JSON.stringify(fields) });
const SERVER = { 'server.js': '' };
const detected = async (files: Texts, options = {}) => (await projectOf(files, options)).detected;

describe('versions', () => {
  test.for<[Texts, string]>([
    [{}, '24'],
    [pkg({ engines: { node: '>=18' } }), '24'],
    [pkg({ engines: { node: '22.x' } }), '22'],
    [pkg({ engines: { node: '^18.17 || ^20.3' } }), '20'],
    [pkg({ engines: { node: '~22.11.0' } }), '22.11'],
    [pkg({ engines: { node: '>=26' } }), '26'],
    [pkg({ volta: { node: '20.11.1' } }), '20.11.1'],
    [pkg({ devEngines: { runtime: { name: 'node', version: '^22' } } }), '22'],
    [{ '.nvmrc': 'v22.11.0\r\n' }, '22.11.0'],
    [{ '.nvmrc': Buffer.from('\uFEFF22\r\n', 'utf16le') }, '22'],
    [{ '.nvmrc': '# pinned\nlts/iron' }, '20'],
    [{ '.nvmrc': 'lts/*' }, '24'],
    [{ '.node-version': '20', ...pkg({ engines: { node: '>=18' } }) }, '20'],
    [{ '.tool-versions': 'python 3.12.1\nnodejs 22.3.0 # why' }, '22.3.0'],
    [{ 'mise.toml': '[tools]\nnode = "22"' }, '22'],
  ])('%j runs on %s', async ([files, version]) => {
    const { recipe } = await projectOf({ ...SERVER, ...files });
    expect(recipe.images).toEqual({ build: `node:${version}-bookworm`, run: `node:${version}-bookworm-slim` });
  });

  test("a version above the folder counts, unless the function's own or build.version says otherwise", async () => {
    const files = {
      '.nvmrc': '22',
      'a/server.js': '',
      'b/server.js': '',
      'b/package.json': '{"engines":{"node":"20"}}',
    };
    expect((await detected(files, { path: 'a' })).version).toEqual({ value: '22', from: '.nvmrc (22)' });
    expect((await detected(files, { path: 'b' })).version?.value).toBe('20');
    expect((await detected(files, { path: 'b', version: '24' })).version?.value).toBe('24');
  });

  test.for<[Texts, RegExp]>([
    [
      { '.nvmrc': '20', ...pkg({ engines: { node: '>=22' } }) },
      /\.nvmrc asks for 20 and engines in package.json asks for >=22/,
    ],
    [{ '.nvmrc': 'iojs' }, /\.nvmrc asks for "iojs", which is no version/],
  ])('%j stalls', async ([files, message]) => {
    await expect(projectOf({ ...SERVER, ...files })).rejects.toThrow(message);
  });

  test("the chart's fixed image builds and runs, and refuses another version", async () => {
    const images = baseImages({}, { node: 'mirror.test/node:22-slim' });
    expect((await projectOf(SERVER, { images })).recipe.images).toEqual({
      build: 'mirror.test/node:22-slim',
      run: 'mirror.test/node:22-slim',
    });
    await expect(projectOf({ ...SERVER, '.nvmrc': '24' }, { images })).rejects.toThrow(
      /images.node fixes the version at 22/,
    );
  });

  test('whatever is pinned is what runs', () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.nat(40), { minLength: 1, maxLength: 3 }), async (numbers) => {
        expect((await detected({ ...SERVER, '.nvmrc': numbers.join('.') })).version?.value).toBe(numbers.join('.'));
      }),
      { seed: 7 },
    ));
});

test.for<[Texts, object, string]>([
  [{ 'package-lock.json': '' }, {}, 'npm'],
  [{ 'package-lock.json': '' }, { packageManager: 'npm@10.9.2' }, 'npm 10.9.2'],
  [{ 'pnpm-lock.yaml': "lockfileVersion: '6.0'" }, { engines: { pnpm: '>=7' } }, 'pnpm 8'],
  [{ 'pnpm-lock.yaml': "lockfileVersion: '9.0'" }, { packageManager: 'pnpm@9.5.0+sha512.abc' }, 'pnpm 9.5.0'],
  [{ 'yarn.lock': '# yarn lockfile v1' }, {}, 'yarn 1'],
  [{ 'yarn.lock': '__metadata:\r\n  version: 6\r\n' }, {}, 'yarn 3'],
  [{ 'yarn.lock': '__metadata:\n  version: 8\n' }, {}, 'yarn 4.13'],
  [{ 'yarn.lock': '', 'package-lock.json': '' }, { packageManager: 'npm@11' }, 'npm'],
  [{ 'bun.lock': '' }, {}, 'bun 1'],
  [{}, { packageManager: 'yarn@4.1.0' }, 'yarn 4.1.0'],
])('%j with %j installs with %s', async ([files, fields, manager]) => {
  const project = { ...SERVER, ...files, ...pkg({ dependencies: { ms: '2' }, ...fields }) };
  expect((await detected(project)).manager?.value).toBe(manager);
});

describe('starting', () => {
  const app = (dependency: string, scripts: object = {}) =>
    pkg({ dependencies: { [dependency]: '*' }, scripts: { build: 'b', ...scripts } });

  test.for<[Texts, string]>([
    [{ ...pkg({ scripts: { start: 'node a.js' } }), Procfile: 'worker: x\rweb: node b.js\r' }, 'node b.js'],
    [
      { ...pkg({ scripts: { prestart: 'echo', start: 'node a.js' } }), Procfile: 'web: npm start' },
      '(echo) && node a.js',
    ],
    [
      pkg({ scripts: { start: 'pnpm migrate && yarn run serve --quiet', migrate: 'node m.js', serve: 'node s.js' } }),
      'node m.js && yarn run serve --quiet',
    ],
    [pkg({ scripts: { start: 'A=1 npm run serve -- --quiet', serve: 'node s.js' } }), 'A=1 node s.js --quiet'],
    [{ 'index.js': 'app.listen(8080)' }, 'node ./index.js'],
    [{ 'index.js': 'module.exports = () => 1' }, 'faas-js-runtime ./index.js'],
    [{ 'index.ts': 'Bun.serve({})', 'bun.lock': '', ...pkg({}) }, 'bun ./index.ts'],
    [app('next', { start: 'next dev' }), 'next start'],
    [app('nuxt'), 'node .output/server/index.mjs'],
    [app('@nestjs/core', { start: 'nest start', 'start:prod': 'node dist/src/main' }), 'node dist/src/main'],
    [
      { ...app('@sveltejs/kit'), 'svelte.config.js': "import a from '@sveltejs/adapter-node'\n// adapter-static" },
      'node build/index.js',
    ],
    [
      { ...app('astro', { start: 'astro dev' }), 'astro.config.mjs': "import node from '@astrojs/node'" },
      'node dist/server/entry.mjs',
    ],
    [app('astro'), 'nginx, serving static files'],
    [{ ...app('next', { start: 'next start' }), 'next.config.js': "output: 'export'" }, 'nginx, serving static files'],
    [{ ...app('vite', { start: 'vite preview' }), 'index.html': '' }, 'nginx, serving a single-page app'],
    [{ ...app('vite', { start: 'node server.js' }), 'index.html': '' }, 'node server.js'],
    [{ ...app('vite'), 'index.html': '', 'index.js': 'app.listen(1)' }, 'node ./index.js'],
    [
      { ...pkg({ devDependencies: { vite: '7' } }), 'coverage/index.html': '', 'index.js': 'exports.handle = f' },
      'faas-js-runtime ./index.js',
    ],
    [
      { ...pkg({ main: 'index.js', scripts: { build: 'tailwindcss' } }), 'index.html': '' },
      'nginx, serving static files',
    ],
    [{ Staticfile: 'root: site', 'site/index.html': '' }, 'nginx, serving static files'],
    [{ 'index.js': "require('./lib/boot')" }, 'node ./index.js'],
    [{ ...pkg({}), 'src/index.js': '', 'src/app.js': 'app.listen(1)' }, 'node ./src/app.js'],
    [
      { ...pkg({ devDependencies: { typescript: '5' } }), 'tsconfig.json': '{}', 'src/server.ts': 'serve()' },
      'node ./src/server.js',
    ],
    [{ 'index.html': '', 'app.js': 'document.title = 1' }, 'nginx, serving static files'],
  ])('%j starts with %s', async ([files, command]) => expect((await detected(files)).start?.value).toBe(command));

  test('scripts that call each other without end are left to the manager', async () => {
    const { value } = (await detected(pkg({ scripts: { start: Array(15).fill('npm start').join(' && ') } }))).start!;
    expect(value).toContain('npm start');
    expect(value.length).toBeLessThan(20_000);
  });

  test('an adapter for another platform stalls by name', async () => {
    const files = { ...app('@sveltejs/kit'), 'svelte.config.js': "import a from '@sveltejs/adapter-vercel'" };
    await expect(projectOf(files)).rejects.toThrow(
      /adapter-vercel builds for another platform; use @sveltejs\/adapter-node/,
    );
  });

  test.for<[Texts, RegExp]>([
    [{ 'index.js': 'module.exports = express()' }, /nothing to run.*listens on PORT/],
    [{ ...app('vite'), 'index.html': '', 'server/index.ts': 'app.listen(1)' }, /both a site .vite. and a server/],
    [{ ...app('astro'), 'astro.config.mjs': "import a from '@astrojs/netlify'" }, /use @astrojs\/node/],
    [{ ...SERVER, 'mise.toml': '[tools]\nnode = 20.10' }, /without quotes/],
  ])('%j would be Ready and wrong, and stalls', async ([files, message]) => {
    await expect(projectOf(files)).rejects.toThrow(message);
  });

  test("what Next.js's configuration imports is there when it starts", async () => {
    const files = pkg({ dependencies: { next: '15' }, devDependencies: { '@next/mdx': '15' } });
    const installed = async (config: string) =>
      (await projectOf({ ...files, 'next.config.js': config })).recipe.install?.production;
    expect(await installed("require('@next/mdx')")).toContain('--include=dev');
    expect(await installed('')).toContain('--omit=dev');
  });

  test.for([
    ['A=1 echo ${A:-a}', 'a x y'],
    ['true && echo $(echo a)', 'a x y'],
    ['(cd / && (echo a))', 'a x y'],
    ['for word in a; do echo $word; done', 'a'],
  ])('"%s" takes the arguments that it can', async ([command, output]) => {
    const script = startScript({ command, exports: [] }, '');
    expect((await execa('sh', ['-c', script, 'start', 'x', 'y'])).stdout).toBe(output);
  });

  test.for([
    ['node server.js', '--omit=dev'],
    ['tsx server.ts', '--include=dev'],
    ['node --import tsx/esm server.ts', '--include=dev'],
  ])('the start script "%s" ships what npm installs with %s', async ([start, flag]) => {
    const files = pkg({ scripts: { start }, dependencies: { ms: '2' }, devDependencies: { tsx: '4' } });
    expect((await projectOf(files)).recipe.install?.production).toContain(flag);
  });
});

test("a project's own install script runs with the build, and the install is still cached by its manifests", async () => {
  const { recipe } = await projectOf({
    ...SERVER,
    ...pkg({ dependencies: { ms: '2' }, scripts: { postinstall: 'node x', prepare: 'husky' } }),
  });
  expect(recipe.install?.manifests.generated['package.json']).not.toContain('postinstall');
  expect(recipe.build?.script).toContain('node x');
});

test.for([
  { dependencies: { lib: 'file:./lib' } },
  { scripts: { preinstall: 'node login.js' } },
  { dependencies: { '@prisma/client': '6' } },
])('an install that reads the source is not cached by its manifests: %j', async (fields) => {
  const { recipe } = await projectOf({ ...SERVER, ...pkg(fields) });
  expect(recipe.install).toBeUndefined();
  expect(recipe.build?.script).toContain('npm install');
});
