import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { mockGit } from '../../support/mock-git.ts';

test('past their share of the work disk, the clones that have been idle longest go, and come back on use', async () => {
  const { git, blob, commit } = await mockGit();
  const id = commit([['file', blob(randomBytes(100_000)), 'data']]);
  const remotes = ['a', 'b', 'c'].map((name) => ({ url: `http://git.test/${name}.git` }));
  const clones = remotes.map((remote) => git.open(remote));
  for (const clone of clones) {
    await clone.fetch(id);
    await expect.poll(() => clone.bytes).toBeGreaterThan(100_000);
    await sleep(5);
  }
  await git.evict(400_000);
  expect(clones.map(({ dir }) => existsSync(dir))).toEqual([true, true, true]);
  await git.evict(250_000);
  expect(clones.map(({ dir }) => existsSync(dir))).toEqual([false, true, true]);
  expect(await git.open(remotes[0]).rootOf(id)).toMatch(/^\w{40}$/);
});
