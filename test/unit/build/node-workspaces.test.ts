import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { lockedFor } from '../../../lib/build/locks/lock.ts';
import { readNpmLock } from '../../../lib/build/locks/npm.ts';
import { fingerprint, projectOf, shippedFiles, type Texts } from './support.ts';

const json = JSON.stringify;
/** `a` needs `lib`, which needs `ms`, which needs `tiny`. `b` needs `left`. */
const WORKSPACE = {
  'package.json': json({ name: 'top', workspaces: ['apps/*', 'lib'] }),
  'README.md': '',
  'apps/a/package.json': json({ name: 'a', dependencies: { lib: '*' } }),
  'apps/a/server.js': '',
  'apps/b/package.json': json({ name: 'b', dependencies: { left: '^1' } }),
  'apps/b/server.js': '',
  'lib/package.json': json({ name: 'lib', dependencies: { ms: '^2' } }),
  'lib/index.js': '',
};

type Versions = { tiny: string; left: string };
const LOCKS: Record<string, (versions: Versions) => Texts> = {
  npm: ({ tiny, left }) => ({
    'package-lock.json': json({
      packages: {
        '': {},
        'apps/a': { dependencies: { lib: '*' } },
        'apps/b': { dependencies: { left: '^1' } },
        lib: { dependencies: { ms: '^2' } },
        'node_modules/lib': { link: true, resolved: 'lib' },
        'node_modules/ms': { version: '2.0.0', dependencies: { tiny: '^1' } },
        'node_modules/ms/node_modules/tiny': { version: tiny },
        'node_modules/left': { version: left },
      },
    }),
  }),
  pnpm: ({ tiny, left }) => ({
    'pnpm-workspace.yaml': 'packages: [apps/*, lib]',
    'pnpm-lock.yaml': stringify({
      lockfileVersion: '9.0',
      importers: {
        '.': {},
        'apps/a': { dependencies: { lib: { version: 'link:../../lib' } } },
        'apps/b': { dependencies: { left: { version: left } } },
        lib: { dependencies: { ms: { version: '2.0.0' } } },
      },
      snapshots: { 'ms@2.0.0': { dependencies: { tiny } }, [`tiny@${tiny}`]: {}, [`left@${left}`]: {} },
    }),
  }),
  'Yarn 1': ({ tiny, left }) => ({
    'yarn.lock': `# yarn lockfile v1\n\nleft@^1:\n  version "${left}"\n\nms@^2:\n  version "2.0.0"\n  dependencies:\n    tiny "^1"\n\ntiny@^1, tiny@^1.0.0:\n  version "${tiny}"\n`,
  }),
  'Yarn 4': ({ tiny, left }) => ({
    'yarn.lock': stringify({
      __metadata: { version: 8 },
      'left@npm:^1': { resolution: `left@npm:${left}` },
      'ms@npm:^2': { resolution: 'ms@npm:2.0.0', dependencies: { tiny: 'npm:^1' } },
      // As a `resolutions` field leaves it.
      [`tiny@npm:${tiny}`]: { resolution: `tiny@npm:${tiny}` },
    }),
  }),
  Bun: ({ tiny, left }) => ({
    'bun.lock': `{"workspaces": {"": {}, "apps/a": {"name": "a"}, "apps/b": {"name": "b", "dependencies": {"left": "^1"}},
      "lib": {"name": "lib", "dependencies": {"ms": "^2"}},},
      "packages": {"ms": ["ms@2.0.0", "", {"dependencies": {"tiny": "^1"}}], "ms/tiny": ["tiny@${tiny}", "", {}], "left": ["left@${left}", "", {}],}}`,
  }),
};

describe.for(Object.keys(LOCKS))('a workspace of %s', (manager) => {
  const locked = (versions: Partial<Versions> = {}) => LOCKS[manager]({ tiny: '1.0.0', left: '1.0.0', ...versions });
  const files = { ...WORKSPACE, ...locked() };

  test('ships only the function and what it needs', async () => {
    const project = await projectOf(files, { path: 'apps/a' });
    expect(shippedFiles(project)).toEqual([
      'apps/a/package.json',
      'apps/a/server.js',
      'lib/index.js',
      'lib/package.json',
    ]);
  });

  test('releases a function for a change to what it needs, and for no other', async () => {
    const both = (texts: Texts) => Promise.all(['a', 'b'].map((name) => fingerprint(texts, { path: `apps/${name}` })));
    const before = await both(files);
    const released = async (change: Texts) =>
      (await both({ ...files, ...change }))
        .flatMap((one, index) => (one === before[index] ? [] : 'ab'[index]))
        .join('');
    expect(await released({ 'README.md': 'x', 'apps/c/package.json': '{}' })).toBe('');
    expect(await released({ 'apps/b/server.js': 'x' })).toBe('b');
    expect(await released({ 'lib/index.js': 'x' })).toBe('a');
    expect(await released(locked({ tiny: '1.0.1' }))).toBe('a');
    expect(await released(locked({ left: '1.0.1' }))).toBe('b');
    expect(await released({ '.nvmrc': '22' })).toBe('ab');
  });
});

test('any change to a lock file that cannot be read counts', async () => {
  const of = (lock: string) => fingerprint({ ...WORKSPACE, 'package-lock.json': lock }, { path: 'apps/a' });
  expect(await of('<<<<<<< ours')).not.toBe(await of('<<<<<<< theirs'));
});

test('a folder that the workspace does not list, or that has its own lock file, stands alone', async () => {
  const files = { ...WORKSPACE, 'other/package.json': '{}', 'other/server.js': '', 'apps/b/package-lock.json': '{}' };
  for (const path of ['other', 'apps/b']) expect((await projectOf(files, { path })).recipe.workspace).toBeUndefined();
});

test('a dependency by path and an extended tsconfig.json are taken along, and one outside the repository stalls', async () => {
  const app = (range: string) => ({
    'app/package.json': json({ scripts: { build: 'tsc', start: 'node x' }, dependencies: { lib: range } }),
    'app/tsconfig.json': '{ /* shared */ "extends": "../config/base", }',
    'config/base.json': '{}',
    'config/other.json': '{}',
    'lib/index.js': '',
  });
  const files = shippedFiles(await projectOf(app('file:../lib'), { path: 'app' }));
  expect(files).toEqual(['app/package.json', 'app/tsconfig.json', 'config/base.json', 'lib/index.js']);
  await expect(projectOf(app('file:../../lib'), { path: 'app' })).rejects.toThrow(/outside the repository/);
});

test('the top of a workspace names the functions below it', async () => {
  const files = { ...WORKSPACE, 'apps/a/package.json': json({ scripts: { start: 'node .' } }) };
  await expect(projectOf(files)).rejects.toThrow(/set source.git.path to one of apps\/a/);
});

test('what is locked for a member is all that can be reached from it, circles included', () => {
  const edges = fc.array(fc.array(fc.nat(7), { maxLength: 3 }), { minLength: 8, maxLength: 8 });
  const property = fc.property(edges, (needs) => {
    const ranges = (targets: number[]) => Object.fromEntries(targets.map((target) => [`p${target}`, '*']));
    const entries = needs.map((targets, index) => [
      `node_modules/p${index}`,
      { version: '1', integrity: 'h', dependencies: ranges(targets) },
    ]);
    const graph = readNpmLock(
      json({ packages: { app: { dependencies: ranges([0]) }, ...Object.fromEntries(entries) } }),
    );
    let reached = [0];
    for (let step = 0; step < 8; step++) reached = [...new Set([...reached, ...reached.flatMap((one) => needs[one])])];
    const locked = lockedFor(graph, { format: 'npm', path: '', members: ['app'], development: false });
    expect(locked).toEqual(reached.map((one) => `p${one}@1 h`).sort());
  });
  fc.assert(property, { seed: 7 });
});
