import { monitorEventLoopDelay } from 'node:perf_hooks';
import { expect, test } from 'vitest';
import { Inspector } from '../../../lib/build/inspection/inspector.ts';
import { snapshotOf } from '../../../lib/source/snapshot.ts';
import { baseImages } from '../../../lib/support/base-images.ts';
import { lowerLimit } from '../../support/mocks.ts';
import { projectOf, shippedFiles, sourceOf, type Texts } from './support.ts';

const inspect = (
  inspector: Inspector,
  namespace: string,
  texts: Texts,
  path?: string,
  onWait?: (waits: boolean) => void,
) => inspector.inspect(namespace, snapshotOf(sourceOf(texts)), path, { build: {}, images: baseImages() }, onWait);

const WORKSPACE = {
  'package.json': JSON.stringify({ workspaces: ['packages/*'] }),
  'packages/app/package.json': JSON.stringify({ name: 'app', dependencies: { words: '*' } }),
  'packages/app/server.js': '',
  'packages/app/.funcignore': 'notes',
  'packages/app/notes': '',
  'packages/words/package.json': JSON.stringify({ name: 'words', version: '1.0.0' }),
  'packages/other/package.json': '{}',
};

/** Each pattern is tried on each file. */
const SLOW = {
  'server.js': '',
  '.funcignore': Array.from({ length: 20_000 }, (_, index) => `**/a*b*${index}`).join('\n'),
  ...Object.fromEntries(Array.from({ length: 20_000 }, (_, index) => [`folder-${index}/file`, ''])),
};

test('a thread finds what the main thread would, and its errors keep their class', async () => {
  const inspector = new Inspector();
  const [threaded, direct] = [
    await inspect(inspector, 'a', WORKSPACE, 'packages/app'),
    await projectOf(WORKSPACE, { path: 'packages/app' }),
  ];
  expect([threaded.recipe, threaded.detected, threaded.generated, threaded.source.tree]).toEqual([
    direct.recipe,
    direct.detected,
    direct.generated,
    direct.source.tree,
  ]);
  expect(shippedFiles(threaded)).toEqual(shippedFiles(direct));
  await expect(inspect(inspector, 'a', { 'package.json': '{' })).rejects.toMatchObject({
    type: 'InvalidSource',
    nonRetryable: true,
  });
});

test('a slow project holds up neither the main thread nor another namespace, and is refused at the limit', async () => {
  lowerLimit('inspectionMilliseconds', 3000);
  const inspector = new Inspector();
  const order: string[] = [];
  const delays = monitorEventLoopDelay();
  delays.enable();
  const slow = inspect(inspector, 'a', SLOW).catch((error) => order.push(error.message));
  await inspect(inspector, 'b', { 'server.js': '' }).then(() => order.push('b'));
  await slow;
  expect(order).toEqual(['b', expect.stringContaining('takes over 3 s')]);
  expect(delays.max / 1e6).toBeLessThan(2500);

  // Its namespace then has to rest, and says so.
  const waits: boolean[] = [];
  const next = await inspect(inspector, 'a', { 'server.js': '' }, undefined, (one) => waits.push(one));
  expect([next.detected.runtime.value, waits]).toEqual(['node', [true, false]]);
});

test('a project that takes too much memory is refused', async () => {
  lowerLimit('inspectionMemory', 96 * 1024 * 1024);
  const names = Array.from({ length: 40_000 }, (_, index) => `${index}${'n'.repeat(3000)}`);
  const texts = Object.fromEntries(['server.js', ...names].map((name) => [name, '']));
  await expect(inspect(new Inspector(), 'a', texts)).rejects.toMatchObject({
    nonRetryable: true,
    message: expect.stringContaining('over 96 MiB'),
  });
});
