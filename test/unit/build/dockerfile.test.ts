import { posix } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { covers, patternOf } from '../../../lib/build/runtimes/docker/patterns.ts';
import { fingerprint, projectOf, shippedFiles, type Texts } from './support.ts';

const REPO = {
  'README.md': '',
  'package.json': '',
  'apps/orders/main.js': '',
  'apps/users/main.js': '',
  'lib/a.js': '',
  'lib/a.md': '',
};
const ALL = Object.keys(REPO).sort();
const WIDE = { path: 'apps/orders', dockerfile: { path: 'docker/orders', context: '.' } };
const withSteps = (steps: string): Texts => ({ ...REPO, 'docker/orders': `FROM base\n${steps}` });

async function taken(files: Texts): Promise<string[]> {
  return shippedFiles(await projectOf(files, WIDE)).filter((path) => path in REPO);
}

test("a Dockerfile in the function's folder says what is detected", async () => {
  const Dockerfile = '\uFEFFFROM a AS build\r\nCMD no\r\nFROM b:1\r\nENTRYPOINT ["node"]\r\nCMD ["main.js"]\r\n';
  const { detected, recipe } = await projectOf({ 'app/Dockerfile': Dockerfile }, { path: 'app' });
  expect(detected).toMatchObject({
    version: { value: 'b:1' },
    start: { value: 'node main.js', from: 'app/Dockerfile' },
  });
  expect(recipe.workspace).toBeUndefined();
});

test.for<[string, string[]]>([
  ['COPY apps/orders/ ./lib/a.js /srv/', ['apps/orders/main.js', 'lib/a.js']],
  ['copy --chown=1:1 \\\n  # a comment\n  /package*.json yarn.lock* ./', ['package.json']],
  ['ADD ["lib", "/lib"]\nADD https://example.com/a /a', ['lib/a.js', 'lib/a.md']],
  ['COPY apps/*/main.js /\nCOPY --from=build . .', ['apps/orders/main.js', 'apps/users/main.js']],
  ['COPY apps/${APP}/ .', ['apps/orders/main.js', 'apps/users/main.js']],
  ['RUN --mount=type=cache,target=/c --mount=source=package.json,target=/p true', ['package.json']],
  ['COPY <<EOF /a\nCOPY lib lib\nEOF\nCOPY package.json .', ['package.json']],
  ['COPY package.json .\nRUN --mount=type=bind,target=/src make', ALL],
  ['COPY $APP .', ALL],
  ['COPY "lib" .', ALL],
  ['COPY package.jso[n] .', ALL],
  ['COPY lib .\nFROM node:onbuild', ALL],
  ['RUN true', ALL],
])('%j takes %j', async ([steps, paths]) => expect(await taken(withSteps(steps))).toEqual(paths));

test.for<[Texts, string[]]>([
  [
    { '.dockerignore': '\uFEFF# apps\r\n/apps/users/\r\n*.md\r\n' },
    ['apps/orders/main.js', 'lib/a.js', 'lib/a.md', 'package.json'],
  ],
  [{ '.dockerignore': '*\n!apps/orders\n! lib\n**/*.md' }, ['apps/orders/main.js', 'lib/a.js']],
  [{ '.dockerignore': 'lib', 'docker/orders.dockerignore': '*\n!lib/*.js' }, ['lib/a.js']],
  [{ '.dockerignore': '[a-l]*' }, ALL],
  [{ '.dockerignore': 'lib', '.gitmodules': '' }, ALL],
])('with %j, COPY . takes %j', async ([files, paths]) => {
  expect(await taken({ ...withSteps('COPY . .'), ...files })).toEqual(paths);
});

test('a folder whose files are all ignored is still there', async () => {
  const { recipe } = await projectOf({ ...withSteps('COPY lib lib'), '.dockerignore': 'lib/*' }, WIDE);
  expect(recipe.build?.script).toContain('mkdir -p /app/lib\n');
});

test.for<[Texts, boolean]>([
  [{ 'lib/b.js': '' }, true],
  [withSteps('COPY lib lib\nUSER 1'), true],
  [{ 'apps/orders/func.yaml': 'invoke: cloudevent' }, true],
  [{ 'apps/users/main.js': 'a', 'README.md': 'a' }, false],
])('a change of %j releases: %s', async ([change, releases]) => {
  const files = withSteps('COPY lib lib');
  expect((await fingerprint(files, WIDE)) !== (await fingerprint({ ...files, ...change }, WIDE))).toBe(releases);
});

test.for([
  [{ version: '22' }, /build.version has no effect on a Dockerfile; name the version in FROM/],
  [{ command: 'make' }, /build.command has no effect on a Dockerfile/],
  [{ dockerfile: { path: 'orders' } }, /build.dockerfile.path is "orders", but that is no file/],
  [
    { dockerfile: { path: 'docker/orders', context: 'gone' } },
    /build.dockerfile.context is "gone", but that is no folder/,
  ],
  [{ dockerfile: { context: '.' } }, /there is no Dockerfile; add one/],
] as const)('%j stalls with its fix', async ([build, message]) => {
  await expect(projectOf(withSteps(''), { ...WIDE, ...build })).rejects.toThrow(message);
});

test("patterns agree with Node's globs", () => {
  const names = fc.array(fc.stringMatching(/^[ab]{1,3}$/), { minLength: 1, maxLength: 4 });
  const parts = fc.array(fc.constantFrom('a', 'ab', '*', '**', 'a*', '*b', '?', 'a*b', '?*a'), { maxLength: 3 });
  const property = fc.property(parts, fc.constantFrom('a', '*b', '*'), names, (first, last, path) => {
    const glob = [...first, last].join('/');
    const expected = path.some((_, index) => posix.matchesGlob(path.slice(0, index + 1).join('/'), glob));
    expect(covers(patternOf(glob), path)).toBe(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.for([' ', '\\\n', '$', '${', '"', '<<A ', '--a ', '*a', '\nCOPY $a b'])(
  'a Dockerfile full of %j is read at once',
  async (piece) => {
    const started = process.cpuUsage();
    await projectOf(withSteps(`COPY ${piece.repeat(32_000 / piece.length)}`), WIDE);
    expect(process.cpuUsage(started).user).toBeLessThan(1_500_000);
  },
);
