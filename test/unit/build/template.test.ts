import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildFailure } from '../../../lib/build/failure.ts';
import { imagesNamed } from '../../../lib/build/from-images.ts';
import { templateOf } from '../../../lib/build/template.ts';
import { projectOf, type Texts } from './support.ts';

const FILES = { 'package.json': '', 'src/a.js': '', 'etc/passwd': '' };
const project = (steps: string, files: Texts = FILES) => projectOf({ ...files, Dockerfile: `FROM base\n${steps}` });

test.for<[string, string[] | undefined]>([
  ['COPY package.json .\nRUN install\nCOPY . .\nWORKDIR /a\nCMD start', ['src/a.js', 'Dockerfile']],
  ['RUN --mount=source=src,target=/s make\nCOPY . .', ['package.json', 'Dockerfile']],
  ['COPY src src\nFROM other\nCOPY --from=0 /src /\nCOPY package.json .', ['package.json', 'Dockerfile']],
  ['COPY . .\nRUN make', undefined],
  ['COPY . .\nRUN make\nCOPY src src', undefined],
  ['COPY $WHAT .\nRUN make\nCOPY src src', undefined],
  ['COPY . .\nFROM other\nCOPY --from=0 / /', undefined],
  ['ADD . .', undefined],
])('%j leaves placeholders for %j', async ([steps, paths]) => {
  const template = templateOf(await project(steps));
  expect(template && Object.keys(template.placeholders)).toEqual(paths);
});

test('a template changes with the names of files, and with the contents of those that a step reads', async () => {
  const files = fc.dictionary(fc.constantFrom('read/a', 'read/b', 'c', 'd/e'), fc.constantFrom('1', '2'));
  const keyOf = async (texts: Texts) => templateOf(await project('COPY read /\nRUN make\nCOPY . .', texts))!.key;
  const sorted = (texts: Texts) => Object.fromEntries(Object.entries(texts).sort());
  const matters = (texts: Texts) =>
    JSON.stringify(Object.entries(texts).map(([path, text]) => [path, path.startsWith('read/') && text]));
  await fc.assert(
    fc.asyncProperty(files.map(sorted), files.map(sorted), async (a, b) => {
      expect((await keyOf(a)) === (await keyOf(b))).toBe(matters(a) === matters(b));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.for<[string, string[] | undefined]>([
  ['ARG V="22"\nFROM node:${V}-slim AS a\nFROM a\nCOPY --from=uv:1 / /\nFROM scratch', ['node:22-slim', 'uv:1']],
  ['ARG GIVEN=1\nFROM node:$GIVEN\nRUN --mount=type=bind,from=tools:2,target=/t true', ['node:24', 'tools:2']],
  ['ARG V\nFROM node:$V', undefined],
  ['FROM node:${GIVEN}', undefined],
])('%j builds on %j', async ([Dockerfile, images]) => {
  const { recipe } = await projectOf({ Dockerfile });
  expect(imagesNamed(recipe.froms!, [{ name: 'GIVEN', value: '24' }])).toEqual(images);
});

test("a node with no user namespaces is named as the cause, in buildah's words too", () => {
  const fn: any = { metadata: { name: 'app' }, spec: { build: {} } };
  const log = 'Error during unshare(CLONE_NEWUSER): No space left on device\n';
  expect(buildFailure(fn, 1, log, 1, true)).toMatchObject({
    type: 'UserNamespacesOff',
    nonRetryable: true,
    message: expect.stringMatching(/max_user_namespaces.*CLONE_NEWUSER/s),
  });
});
