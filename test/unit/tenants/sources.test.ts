import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { projectFiles, tarOf } from '../../../lib/build/archive.ts';
import { gitSource } from '../../../lib/source/git-source.ts';
import { inlineSource } from '../../../lib/source/source.ts';
import { mockGit } from '../../support/mock-git.ts';
import { inspectSource } from '../build/support.ts';
import { mockServer, tempFolder } from '../../support/mocks.ts';

describe("a repository and the operator's files", () => {
  test('a link is shipped as a link, and never read through', async () => {
    const { blob, sourceOf } = await mockGit();
    const folder = tempFolder();
    writeFileSync(join(folder, 'private'), 'private words');
    const links = ['func.yaml', 'package.json', '.funcignore', 'data'].map(
      (name) => ['link', blob(join(folder, 'private')), name] as ['link', string, string],
    );
    const project = await inspectSource(await sourceOf([['file', blob(''), 'server.js'], ...links]));
    const layer = (await buffer(tarOf([projectFiles('app/', project, [...project.source.files.keys()])]))).toString();
    expect(project.funcYaml).toBeUndefined();
    expect(layer).toContain(join(folder, 'private'));
    expect(layer).not.toContain('private words');
    await expect(sourceOf([['link', blob(folder), 'app']], 'app')).rejects.toMatchObject({ type: 'PathNotFound' });
  });

  test('a path and a tree entry stay inside the repository', async () => {
    const { blob, tree, sourceOf } = await mockGit();
    const inner = tree([['file', blob('x'), 'file']]);
    const source = await sourceOf([...['..', '.git', 'app'].map((name) => ['folder', inner, name] as never)]);
    expect([...source.files.keys()]).toEqual(['app/file']);
    for (const path of ['../../etc', '/etc', '--help'])
      await expect(sourceOf([['folder', inner, 'app']], path)).rejects.toMatchObject({ type: 'PathNotFound' });
  });

  test('a revision is never an option', async () => {
    const { git, remote, blob, commit } = await mockGit();
    const head = commit([['file', blob(''), 'server.js']]);
    const file = join(tempFolder(), 'made');
    expect(await git.open(remote).resolve('main')).toBe(head);
    for (const revision of [`--upload-pack=touch ${file}`, `--output=${file}`])
      await expect(git.open(remote).resolve(revision)).rejects.toMatchObject({ type: 'RevisionNotFound' });
    expect(existsSync(file)).toBe(false);
  });

  test('a submodule cannot name a local repository', async () => {
    const { git, remote, blob, commit, sourceOf } = await mockGit();
    const modules = blob(`[submodule "lib"]\npath = lib\nurl = ${git.open(remote).dir}\n`);
    const source = sourceOf([
      ['file', modules, '.gitmodules'],
      ['submodule', commit([]), 'lib'],
    ]);
    await expect(source).rejects.toMatchObject({ type: 'InvalidUrl' });
  });

  test.each(['../x', '/x', 'a/../../x', 'a//b', '.git/config', 'a\0b', ''])('the inline name %j is refused', (name) => {
    expect(() => inlineSource({ [name]: '' })).toThrow(/use a plain relative path/);
  });
});

describe('git', () => {
  test('does not share a private clone with a caller that lacks the credential', async () => {
    const { git, remote, blob, commit } = await mockGit({ password: 'hunter2' });
    const head = commit([['file', blob('private words'), 'file']]);
    const withPassword = (password: string) => ({ ...remote, secret: { name: 'git', data: { password } } });
    const source = await gitSource(git, withPassword('hunter2'), head, '');
    expect(String(await source.read('file'))).toBe('private words');
    for (const stranger of [remote, withPassword('guess')])
      await expect(gitSource(git, stranger, head, '')).rejects.toMatchObject({ type: 'AuthenticationFailed' });
  });

  test.each(['127.0.0.1', 'localhost'])('does not follow a redirect to %s', async (host) => {
    const inside = await mockServer();
    const { git, remote, requests } = await mockGit({ redirectTo: `http://${host}:${inside.port}` });
    await expect(git.open(remote).resolve('main')).rejects.toThrow(/403/);
    expect([requests.length, inside.requests.length]).toEqual([1, 0]);
  });
});
