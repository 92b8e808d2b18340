// No cloud runs here. A script gives krane's documented answers.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Keychain } from '../../../lib/registry/keychain.ts';
import { settingsWith, tempFolder } from '../../support/mocks.ts';

test("the pod's identity logs in to the operator's registry alone, and its token is renewed", async () => {
  const dir = tempFolder();
  const kraneDoes = (script: string) => writeFileSync(join(dir, 'krane'), `#!/bin/sh\n${script}`, { mode: 0o755 });
  const gives = (token: string) =>
    kraneDoes(`[ "$*" = 'auth get registry.test' ] && echo '{"Username":"AWS","Secret":"${token}"}'`);
  vi.stubEnv('PATH', `${dir}:${process.env.PATH}`);
  onTestFinished(() => void (vi.unstubAllEnvs(), vi.restoreAllMocks()));
  const load = () => Keychain.load(settingsWith({ registryIdentity: true }), 'team', []);
  const password = async (repository: string) => (await load()).loginFor(repository)?.login.password;

  kraneDoes('echo credentials not found in native keychain; exit 1');
  await expect(load()).rejects.toMatchObject({
    nonRetryable: false,
    message: expect.stringMatching(/serviceAccount.*credentials not found/),
  });
  gives('first');
  expect(
    await Promise.all(['functions/team/app', 'functions/other/app'].map((path) => password(`registry.test/${path}`))),
  ).toEqual(['first', undefined]);
  gives('second');
  expect(await password('registry.test/functions/team/app')).toBe('first');
  const later = performance.now() + 5 * 60_000;
  vi.spyOn(performance, 'now').mockReturnValue(later);
  await expect.poll(() => password('registry.test/functions/team/app')).toBe('second');
});

test("another namespace's image can be read by its digest, and by nothing else", async () => {
  const keychain = new Keychain(
    settingsWith(),
    'team',
    [],
    [{ source: '', auths: { 'registry.test': { password: 'p' } } }],
  );
  const theirs = 'registry.test/functions/other/app';
  const mayRead = (image: string, repository = theirs) => Boolean(keychain.forImage(image).loginFor(repository));
  const digest = `@sha256:${'a'.repeat(64)}`;
  expect([
    mayRead(theirs + digest),
    mayRead(`${theirs}:1`),
    mayRead(theirs + digest, `${theirs}2`),
    mayRead(`registry.test/a/b${digest}`, 'registry.test/a/b'),
  ]).toEqual([true, false, false, false]);
});
