import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseGoFile } from '../../../lib/build/runtimes/go/go-file.ts';
import { parseModFile } from '../../../lib/build/runtimes/go/mod-file.ts';
import { baseImages } from '../../../lib/support/base-images.ts';
import { fingerprint, projectOf, shippedFiles, type Texts } from './support.ts';

const mod = (name: string, ...more: string[]) => [`module ${name}`, 'go 1.24', ...more].join('\n');
const code = (name: string, ...imports: string[]) =>
  `package ${name}\n${imports.map((path) => `import _ "${path}"\n`).join('')}${name === 'main' ? 'func main() {}\n' : ''}`;
const MAIN = code('main');
const MOD = { 'go.mod': mod('example.com/shop/v2') };
const APP = { ...MOD, 'main.go': MAIN };
const TWO = { ...MOD, 'cmd/api/api.go': MAIN, 'cmd/worker/main.go': MAIN };
const HANDLE = 'package function\nfunc Handle(w http.ResponseWriter, r *http.Request) {}';

describe('what is built', () => {
  test.for<[string, Texts, string]>([
    ['the root before cmd/', { ...TWO, 'main.go': MAIN }, '.'],
    ['a file with a BOM and CRLF', { ...MOD, 'app.go': `\uFEFF${MAIN.replaceAll('\n', '\r\n')}` }, '.'],
    ['past a generator', { ...MOD, 'gen.go': `//go:build ignore\n${MAIN}`, 'cmd/a/a.go': MAIN }, './cmd/a'],
    ['the server beside its tools', { ...MOD, 'cmd/migrate/main.go': MAIN, 'cmd/web/main.go': MAIN }, './cmd/web'],
    ['the only program anywhere', { ...MOD, 'src/serve.go': MAIN, 'examples/a/main.go': MAIN }, './src'],
    ['not another module', { ...MOD, 'a/main.go': MAIN, 'b/main.go': MAIN, 'b/go.mod': mod('b') }, './a'],
    ['a member of go.work', { 'go.work': 'use ./api', 'api/go.mod': mod('api'), 'api/main.go': MAIN }, './api'],
    ['a lone file', { 'main.go': MAIN }, '.'],
    ['what a Procfile names', { ...TWO, Procfile: 'worker: bin/worker\nweb: bin/api' }, './cmd/api'],
    ['what a Procfile would go run', { ...TWO, Procfile: 'web: go run cmd/worker/main.go' }, './cmd/worker'],
    ["the module's name", { ...TWO, 'main.go': MAIN, Procfile: 'web: shop' }, '.'],
    ['the only program, by any name', { ...APP, Procfile: 'web: ./out' }, '.'],
    ['a Knative function', { ...MOD, 'f.go': HANDLE }, './funcflow-main'],
    ['no router', { ...MOD, 'r.go': 'package r\nfunc Handle(path string) {}', 'cmd/a/a.go': MAIN }, './cmd/a'],
  ])('%s', async ([, files, main]) => {
    const { detected, recipe } = await projectOf(files);
    expect(detected.build?.value.split(' ').slice(-3)).toEqual(['-o', 'function', main]);
    expect(recipe.start).toEqual({ program: '/app/function', args: [] });
  });

  test('plain arguments need no shell', async () => {
    const { recipe } = await projectOf({ ...TWO, Procfile: 'web: bin/api serve --log=json' });
    expect(recipe.start).toEqual({ program: '/app/function', args: ['serve', '--log=json'] });
    expect(recipe.images.run).toContain('distroless');
  });

  test.for<Texts>([
    { Procfile: 'web: bin/worker --once && api -port $PORT' },
    { Procfile: 'web: ./start.sh', 'start.sh': '#!/bin/sh' },
  ])('%j gets a shell, and each program', async (files) => {
    const { recipe, detected } = await projectOf({ ...TWO, ...files });
    expect(recipe.images.run).toContain('debian:');
    expect(detected.build?.value).toContain('-o bin/api ./cmd/api');
    expect(detected.build?.value).toContain('-o bin/worker ./cmd/worker');
  });

  test('build.command replaces go build, and leaves the program where the Procfile looks', async () => {
    const { recipe, detected } = await projectOf({ ...TWO, Procfile: 'web: ./app -v' }, { command: 'make' });
    expect(detected.build).toEqual({ value: 'make', from: 'build.command' });
    expect(recipe.start).toEqual({ program: '/app/app', args: ['-v'] });
  });

  test('a front end is built first', async () => {
    const { recipe, detected } = await projectOf({ ...APP, 'package.json': '{"scripts":{"build":"vite build"}}' });
    expect(detected.build?.value).toMatch(/^npm run build && go build/);
    expect(recipe.images.node).toContain('node:');
  });

  test.for<[Texts, string | undefined]>([
    [{ 'go.sum': '' }, undefined],
    [{ 'go.work': 'use .' }, undefined],
    [{}, '-mod=mod'],
    [{ 'vendor/modules.txt': '' }, '-mod=vendor'],
  ])('with %j the flag is %s', async ([files, flag]) => {
    expect(/-mod=\w+/.exec((await projectOf({ ...APP, ...files })).recipe.build!.script)?.[0]).toBe(flag);
  });
});

describe('the version', () => {
  const withLines = (...lines: string[]) => ({ 'go.mod': ['module a', ...lines].join('\r\n') });

  test.for<[Texts, string, string]>([
    [withLines('go 1.14'), '1.26', 'go.mod'],
    [withLines('go 1.27.2'), '1.27', 'go.mod'],
    [withLines('go 1.23', 'toolchain go1.24.2'), '1.24.2', 'toolchain in go.mod'],
    [withLines('go 1.25', 'toolchain go1.24.2'), '1.26', 'go.mod'],
    [{ '.go-version': '1.25\n' }, '1.25', '.go-version'],
    [{ '.tool-versions': 'golang 1.24.3' }, '1.24.3', '.tool-versions'],
    [{ 'mise.toml': '[tools]\ngo = "1.25.3"', ...withLines('toolchain go1.24.2') }, '1.25.3', 'mise.toml'],
    [{ '.go-version': '1.22', ...withLines('toolchain go1.24.2') }, '1.24.2', 'toolchain in go.mod'],
    [{ 'go.work': 'go 1.27\nuse .' }, '1.27', 'go.work'],
  ])('%j builds with %s', async ([files, version, from]) => {
    const { detected, recipe } = await projectOf({ ...APP, ...files });
    expect(recipe.images.build).toBe(`golang:${version}`);
    expect(detected.version?.from).toContain(from);
  });

  test('build.version wins over the toolchain line', async () => {
    const { recipe } = await projectOf({ ...APP, ...withLines('toolchain go1.26.1') }, { version: '1.25' });
    expect(recipe.images.build).toBe('golang:1.25');
    expect(recipe.environment).toContain('GOTOOLCHAIN=local');
  });

  test("the chart's one image fetches the toolchain that is named", async () => {
    const images = baseImages({}, { go: 'mirror.test/go:1.26' });
    const { recipe } = await projectOf({ ...APP, ...withLines('toolchain go1.24.2') }, { images });
    expect(recipe.images.build).toBe('mirror.test/go:1.26');
    expect(recipe.environment).toContain('GOTOOLCHAIN=go1.24.2');
  });
});

test.for<[Texts, RegExp]>([
  [TWO, /several programs \(cmd\/api, cmd\/worker\); name one in a Procfile.*source.git.path/],
  [{ ...MOD, 'lib.go': 'package lib' }, /nothing to run; add a package main/],
  [{ ...APP, Procfile: 'web: make run' }, /needs make, which the image of a Go program lacks/],
  [{ ...APP, '.go-version': '1.22' }, /.go-version asks for Go 1.22, but go.mod needs >=1.24/],
  [{ ...APP, 'go.mod': 'go 1.24' }, /go.mod has no module line/],
  [{ ...APP, 'go.mod': mod('a', 'require b v0.0.0', 'replace b => ../b') }, /"..\/b", which is outside the repository/],
  [{ ...APP, 'go.work': 'use (\n.\n./gone\n)' }, /go.work names the folder ".\/gone", which has no go.mod/],
])('%j stalls with its fix', async ([files, message]) => {
  await expect(projectOf(files)).rejects.toMatchObject({ nonRetryable: true, message: expect.stringMatching(message) });
});

describe('a monorepo', () => {
  const IN_MODULE = {
    'go.mod': mod('x.test/shop'),
    'README.md': '',
    'shop.go': code('shop'),
    'templates/a.html': '',
    'internal/db/db.go': `${code('db', 'x.test/shop')}//go:embed sql/*.sql\nvar files embed.FS`,
    'internal/db/db_test.go': code('db', 'x.test/shop/internal/mail'),
    'internal/db/sql/1.sql': '',
    'internal/mail/mail.go': code('mail', 'y.test/smtp'),
    'services/orders/main.go': `${code('main', 'x.test/shop/internal/db')}var t = template.ParseGlob("templates/*")`,
    'services/users/main.go': code('main', 'x.test/shop/internal/mail'),
  };
  const MODULES = {
    'lib/go.mod': mod('x.test/lib'),
    'lib/lib.go': code('lib', 'y.test/uuid'),
    'lib/unused/unused.go': code('unused'),
    'services/orders/go.mod': mod('x.test/orders', 'require (', 'x.test/lib v0.0.0', 'y.test/uuid v1.2.0', ')'),
    'services/orders/main.go': code('main', 'x.test/lib'),
    'services/users/go.mod': mod('x.test/users'),
    'services/users/main.go': MAIN,
  };
  const WORK = { ...MODULES, 'go.work': 'go 1.24\nuse (\n./lib\n./services/orders\n./services/users\n)' };
  const REPLACE = {
    ...MODULES,
    'services/orders/go.mod': `${MODULES['services/orders/go.mod']}\nreplace x.test/lib => ../../lib`,
  };
  const path = 'services/orders';

  test('only the packages that are imported take part, with what they embed and open', async () => {
    const project = await projectOf(IN_MODULE, { path });
    expect(shippedFiles(project)).toEqual([
      'internal/db/db.go',
      'internal/db/sql/1.sql',
      'services/orders/main.go',
      'shop.go',
      'templates/a.html',
    ]);
    expect(project.recipe.start).toMatchObject({ program: '/app/services/orders/function' });
  });

  const users = (...lines: string[]) => ({ 'services/users/go.mod': mod('x.test/users', ...lines) });
  test.for<[string, boolean, Texts, Texts]>([
    ['an imported package', true, IN_MODULE, { 'internal/db/more.go': code('db') }],
    ['the go line', true, IN_MODULE, { 'go.mod': 'module x.test/shop\ngo 1.25' }],
    [
      'another package, a test or the README',
      false,
      IN_MODULE,
      { 'internal/mail/mail.go': '', 'internal/db/db_test.go': '', 'README.md': 'a' },
    ],
    [
      "another function's requirement",
      false,
      IN_MODULE,
      { 'go.mod': mod('x.test/shop', 'require y.test/smtp v1.0.0'), 'go.sum': 'a' },
    ],
    ['a replaced module', true, REPLACE, { 'lib/lib.go': code('lib') }],
    ['its unused package', false, REPLACE, { 'lib/unused/unused.go': '' }],
    ['a member that is imported', true, WORK, { 'lib/lib.go': code('lib') }],
    ['another member that raises a shared version', true, WORK, users('require y.test/uuid v1.10.0')],
    ['another member that does not', false, WORK, users('require y.test/uuid v1.1.0', 'require y.test/smtp v1.0.0')],
    ['a new member', false, WORK, { 'go.work': `${WORK['go.work']}\nuse ./new`, 'new/go.mod': mod('new') }],
  ])('a change to %s releases: %s', async ([, releases, files, change]) => {
    const [before, after] = await Promise.all(
      [files, { ...files, ...change }].map((one) => fingerprint(one, { path })),
    );
    expect(before !== after).toBe(releases);
  });

  test('a go.work that does not use the module is passed over', async () => {
    const { recipe } = await projectOf({ ...WORK, 'go.work': 'use ./lib' }, { path: 'services/users' });
    expect(recipe.workspace).toBeUndefined();
    expect(recipe.environment).toContain('GOWORK=off');
  });

  test('code that is too large to read takes its whole module', async () => {
    const project = await projectOf({ ...IN_MODULE, 'shop.go': ' '.repeat(5_000_000) }, { path });
    expect(shippedFiles(project)).toContain('internal/mail/mail.go');
  });

  test('a Knative function is imported by its path in the module', async () => {
    const { generated } = await projectOf({ ...IN_MODULE, 'fn/f.go': HANDLE }, { path: 'fn' });
    expect(generated['fn/funcflow-main/load.go']).toContain('"x.test/shop/fn"');
  });
});

describe('the parsers', () => {
  const paths = fc.uniqueArray(fc.stringMatching(/^[a-z]{1,6}\.test(\/[a-z]{1,6}){1,3}$/), { maxLength: 6 });
  const comment = fc.constantFrom('', ' // import "a" (', '\t// )');

  test('requirements are read however they are laid out', () => {
    const property = fc.property(paths, comment, fc.boolean(), fc.constantFrom('', '"'), (names, end, block, quote) => {
      const lines = names.map((name) => `${block ? '\t' : 'require '}${quote}${name}${quote} v1.0.0${end}`);
      const text = (block ? [`require (${end}`, ...lines, `)${end}`] : lines).join('\n');
      const file = parseModFile(`${text}\nmodule m${end}`);
      expect([file.module, ...file.require.keys()]).toEqual(['m', ...names]);
    });
    fc.assert(property, { seed: 1 });
  });

  test('imports are read however they are laid out, and nothing else is taken for one', () => {
    const alias = fc.constantFrom('', '_ ', '. ', 'variable ', '/* func "b" */');
    const property = fc.property(paths, comment, fc.boolean(), alias, (names, end, block, prefix) => {
      const lines = names.map((name) => `${block ? '' : 'import '}${prefix}"${name}"${end}`);
      const text = ['/* package a */ package b', ...(block ? ['import (', ...lines, ')'] : lines), 'var c = "d"'];
      expect(parseGoFile(text.join('\n'))).toMatchObject({ name: 'b', imports: names });
    });
    fc.assert(property, { seed: 1 });
  });

  test.for([' ', '"', '"\\', '/*', '`', 'func (', '\nfunc Handle(', 'a', '//go:embed "'])(
    'a megabyte of %j is read at once',
    (piece) => {
      const text = piece.repeat(1_000_000 / piece.length);
      const started = process.cpuUsage();
      parseGoFile(text);
      parseModFile(text);
      expect(process.cpuUsage(started).user).toBeLessThan(3_000_000);
    },
  );
});
