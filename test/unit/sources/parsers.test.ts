import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseGitUrl } from '../../../lib/git/access.ts';
import { parseImageName } from '../../../lib/registry/image-name.ts';
import { submoduleRemote } from '../../../lib/source/git-source.ts';
import { isTerminal } from '../../../lib/support/errors.ts';
import { milliseconds } from '../../../lib/support/duration.ts';
import { repositoryIdentity } from '../../../src/watcher/poller.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

const word = fc.stringMatching(/^[a-z][a-z0-9]{0,7}$/);
const host = word.map((name) => `${name}.example.com`);
const port = fc.option(fc.integer({ min: 1024, max: 65_535 })).map((number) => (number ? `:${number}` : ''));
const path = fc.array(word, { minLength: 1, maxLength: 5 }).map((parts) => parts.join('/'));
const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined });
const noise = (...pieces: string[]) => fc.string({ unit: fc.oneof(word, fc.constantFrom(...pieces)) });
const DIGEST = `sha256:${'a'.repeat(64)}`;

/** A parser's result, or `undefined` if it refused the text as the user's fault. Any other error fails the test. */
function unlessRefused<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (isTerminal(error)) return undefined;
    throw error;
  }
}

describe('image names', () => {
  test('a port, a deep path, a tag and a digest come back as written', async () => {
    const parts = fc.tuple(host, port, path, maybe(fc.stringMatching(/^\w[\w.-]{0,20}$/)), maybe(fc.constant(DIGEST)));
    const holds = fc.property(parts, ([name, port, path, tag, digest]) => {
      const repository = `${name}${port}/${path}`;
      const written = `${repository}${tag ? `:${tag}` : ''}${digest ? `@${digest}` : ''}`;
      expect(parseImageName(written)).toEqual({ host: name + port, repository, tag, digest });
    });
    await fc.assert(holds);
  });

  test.for([
    ['node:24', 'docker.io/library/node'],
    ['team/app', 'docker.io/team/app'],
    ['index.docker.io/node', 'docker.io/library/node'],
    ['localhost/app', 'localhost/app'],
    ['registry:5000/app', 'registry:5000/app'],
  ])('%s is in %s', ([name, repository]) => expect(parseImageName(name!).repository).toBe(repository));

  test('any text is refused, or gives a repository that reads back as itself', async () => {
    const holds = fc.property(noise('/', ':', '.', '..', '@', '-', 'A', ' ', DIGEST), (text) => {
      const name = unlessRefused(() => parseImageName(text));
      if (name) expect(parseImageName(name.repository)).toEqual({ host: name.host, repository: name.repository });
    });
    await fc.assert(holds, { numRuns: 2000 });
  });
});

describe('git URLs', () => {
  test('every form of one repository has one identity', async () => {
    const holds = fc.property(host, port, path, (host, port, path) => {
      const forms = [`https://${host}${port}/${path}/`, `ssh://git@${host}${port}/${path}.git`, `git@${host}:${path}`];
      expect(forms.map(repositoryIdentity)).toEqual(forms.map(() => `${host}/${path}`));
    });
    await fc.assert(holds);
  });

  test.for([
    '/srv/repo',
    'file:///srv/repo',
    'ext::command',
    'git://example.com/a',
    'ssh://-option/a',
    'git@example.com:-option',
    'https://user:password@example.com/a',
    'https://example.com\\@example.org/a',
  ])('%s is refused', (url) => expect(() => parseGitUrl(url)).toThrow(/a git URL must be/));

  test('an accepted URL has the host that follows any user name', async () => {
    const holds = fc.property(host, noise('/', ':', '@', '\\', '#', '?', '\t', '80'), (host, rest) => {
      const url = unlessRefused(() => parseGitUrl(`https://${host}${rest}`));
      const [written] = `${host}${rest}`.replace(/^[\w.-]+@/, '').split(/[:/]/);
      if (url) expect(url.hostname).toBe(new URL(`https://${written}`).hostname);
    });
    await fc.assert(holds, { numRuns: 2000 });
  });
});

describe('submodule URLs', () => {
  const secret = { name: 'key', data: {} };

  test.for([
    ['https://example.com/team/app.git', '../lib.git', 'https://example.com/team/lib.git'],
    ['https://example.com/team/app/', './lib', 'https://example.com/team/app/lib'],
    ['ssh://git@example.com:2222/team/app', '../../other/lib', 'ssh://git@example.com:2222/other/lib'],
    ['git@example.com:team/app.git', '../lib.git', 'git@example.com:team/lib.git'],
    ['git@example.com:/srv/app.git', '../lib.git', 'git@example.com:/srv/lib.git'],
  ])('%s with %s is %s', ([parent, relative, url]) => {
    expect(submoduleRemote({ url: parent!, secret }, relative!)).toEqual({ url, secret });
  });

  test('no relative URL leaves its host', async () => {
    const holds = fc.property(host, path, noise('../', '/', '//', '@', ':'), (host, path, rest) => {
      expect(new URL(submoduleRemote({ url: `https://${host}/${path}` }, `../${rest}`).url).host).toBe(host);
    });
    await fc.assert(holds);
  });

  test('the credential follows only to the same protocol, host and port', async () => {
    const origin = fc
      .tuple(
        fc.constantFrom('https', 'http'),
        fc.constantFrom('example.com', 'example.org'),
        fc.constantFrom('', ':81'),
      )
      .map(([protocol, host, port]) => `${protocol}://${host}${port}`);
    const holds = fc.property(origin, origin, (from, to) => {
      expect(submoduleRemote({ url: `${from}/app`, secret }, `${to}/lib`).secret).toBe(
        from === to ? secret : undefined,
      );
    });
    await fc.assert(holds);
  });
});

test('a duration is the sum of its parts', async () => {
  const holds = fc.property(fc.nat(99), fc.nat(99), fc.nat(999), fc.nat(999), (h, m, tenths, ms) => {
    expect(milliseconds(`${h}h${m}m${tenths / 10}s${ms}ms`)).toBe((h * 60 + m) * 60_000 + tenths * 100 + ms);
  });
  await fc.assert(holds);
});
