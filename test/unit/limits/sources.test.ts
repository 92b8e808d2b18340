import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { inlineSource } from '../../../lib/source/source.ts';
import { limits } from '../../../lib/support/limits.ts';
import { mockGit, type TreeEntry } from '../../support/mock-git.ts';
import { inspectSource } from '../build/support.ts';
import { lowerLimit } from '../../support/mocks.ts';

const MiB = 1024 * 1024;
const copies = (count: number, kind: TreeEntry[0], id: string) =>
  Array.from({ length: count }, (_, n): TreeEntry => [kind, id, `n${n}`]);
const lines = (count: number, line: (n: number) => string) => Array.from({ length: count }, (_, n) => line(n));
const refusal = (text: string) => ({ nonRetryable: true, message: expect.stringContaining(text) });

describe('a source is refused for good past the limit on', { timeout: 120_000 }, () => {
  test('its size', async () => {
    const { blob, tree, sourceOf } = await mockGit();
    const full = copies(limits.sourceSize / MiB, 'file', blob(Buffer.alloc(MiB)));
    expect((await sourceOf(full)).files.size).toBe(1024);
    await expect(sourceOf([...full, ['file', blob('x'), 'more']])).rejects.toMatchObject(refusal('1024 MiB'));
    const hidden = sourceOf([...full, ['folder', tree(full), '.git']]);
    await expect(hidden).rejects.toMatchObject(refusal('1024 MiB'));
  });

  test('its files', async () => {
    const { blob, tree, sourceOf } = await mockGit();
    const full = copies(limits.sourceFiles / 1000, 'folder', tree(copies(1000, 'file', blob(''))));
    expect((await sourceOf(full)).files.size).toBe(limits.sourceFiles);
    await expect(sourceOf([...full, ['file', blob(''), 'more']])).rejects.toMatchObject(refusal('100000 files'));
  });

  test('its listing, when it is a trillion empty folders', async () => {
    const { tree, sourceOf } = await mockGit();
    const longNamed = (id: string) =>
      lines(10, (n) => `${n}`.repeat(100)).map((name): TreeEntry => ['folder', id, name]);
    let entries: TreeEntry[] = [];
    for (let depth = 0; depth < 12; depth++) entries = longNamed(tree(entries));
    await expect(sourceOf(entries)).rejects.toMatchObject(refusal('over the limit'));
  });

  test('its submodules', async () => {
    const { blob, commit, sourceOf } = await mockGit();
    const modules = lines(limits.submodules + 1, (n) => `[submodule "n${n}"]\npath = n${n}\nurl = ../lib.git\n`);
    const submodules = copies(modules.length, 'submodule', commit([]));
    const source = sourceOf([['file', blob(modules.join('')), '.gitmodules'], ...submodules]);
    await expect(source).rejects.toMatchObject(refusal('50 submodules'));
  });

  test('one fetch, here lowered to 1 MiB', async () => {
    lowerLimit('repositorySize', MiB);
    const { git, remote, requests, blob, commit, sourceOf } = await mockGit();
    const [repository, head] = [git.open(remote), commit([['file', blob(randomBytes(2 * MiB)), 'big']])];
    await expect(repository.fetch(head)).rejects.toMatchObject(refusal('of 1 MiB'));
    expect(readdirSync(join(repository.dir, 'objects/pack'))).toEqual([]);
    const downloads = requests.length;
    await expect(repository.fetch(head)).rejects.toMatchObject(refusal('of 1 MiB'));
    expect(requests).toHaveLength(downloads);
    expect((await sourceOf([['file', blob('x'), 'small']])).files.size).toBe(1);
  });

  test("a link's target", async () => {
    const { blob, sourceOf } = await mockGit();
    const source = sourceOf([['link', blob('x'.repeat(limits.linkTarget + 1)), 'link']]);
    await expect(source).rejects.toMatchObject(refusal('4096 bytes'));
  });

  test.each([
    ['package.json', limits.manifestSize, 'package.json is over the limit of 1 MiB'],
    ['func.yaml', limits.manifestSize, 'func.yaml is over 256 KiB'],
    ['yarn.lock', limits.lockFileSize, 'yarn.lock is over the limit of 64 MiB'],
  ])('%s', async (name, size, message) => {
    const { blob, sourceOf } = await mockGit();
    const source = await sourceOf([
      ['file', blob(''), 'server.js'],
      ['file', blob(Buffer.alloc(size + 1)), name],
    ]);
    await expect(inspectSource(source)).rejects.toMatchObject(refusal(message));
  });

  test('inline files', () => {
    expect(inlineSource({ a: 'x'.repeat(limits.inlineSize) }).files.size).toBe(1);
    expect(() => inlineSource({ a: 'x'.repeat(limits.inlineSize), b: 'x' })).toThrow('limit of 0.5 MiB');
  });

  test.each([
    ['func.yaml', lines(45_000, (n) => `${n.toString(36)}:`)],
    ['.funcignore', lines(20_000, (n) => `*x${n}*y`)],
    ['.gitattributes', lines(20_000, (n) => `*x${n}*y filter=lfs`)],
  ])('the time to read %s, here lowered to 10 ms', async (name, content) => {
    lowerLimit('parseMilliseconds', 10);
    const files = Object.fromEntries(lines(20_000, (n) => `file-${n}`).map((path) => [path, '']));
    const project = inspectSource(inlineSource({ ...files, 'server.js': '', [name]: content.join('\n') }));
    await expect(project).rejects.toMatchObject(refusal(`${name} takes too long`));
  });
});
