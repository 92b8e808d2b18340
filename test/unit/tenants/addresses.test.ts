// Decisions only: nothing here opens a connection.
import { describe, expect, test } from 'vitest';
import { parseGitUrl } from '../../../lib/git/access.ts';
import { allowedAddresses, guardedLookup, isForbidden, routeTo } from '../../../lib/support/guard.ts';
import { submoduleRemote } from '../../../lib/source/git-source.ts';
import { mockDns } from '../../support/mocks.ts';

const FORBIDDEN = [
  ...['127.0.0.1', '127.9.9.9', '0.0.0.0', '::1', '::', '::ffff:127.0.0.1', '224.0.0.1', '255.255.255.255'],
  ...['169.254.169.254', '::ffff:169.254.169.254', 'fe80::1', 'fd00:ec2:0::254', '100.100.100.200'],
];

describe('the address guard', () => {
  test.each(FORBIDDEN)('forbids %s', (address) => expect(isForbidden(address)).toBe(true));

  test.each(['10.0.0.1', '192.168.1.1', '192.0.2.1', 'fd00::1', '2001:db8::1'])('allows %s', (address) =>
    expect(isForbidden(address)).toBe(false),
  );

  test.each(['localhost', '[::1]', '2130706433', '0x7f.1', '127.1'])('sees through the spelling %s', (host) =>
    expect(allowedAddresses(host)).rejects.toMatchObject({ type: 'AddressRefused', nonRetryable: true }),
  );

  test('refuses a name if any one of its addresses is forbidden', async () => {
    mockDns({ 'mixed.test': ['192.0.2.1', '169.254.0.1'] });
    await expect(allowedAddresses('mixed.test')).rejects.toThrow(/loopback or link-local/);
    const error = await new Promise((resolve) => guardedLookup('mixed.test', {}, resolve));
    expect(error).toMatchObject({ type: 'AddressRefused' });
  });

  test.each([{}, { http: 'http://proxy.test', https: 'http://proxy.test' }])(
    'has its proxy answer 403, with the company proxy %o',
    async (proxy) => {
      for (const host of FORBIDDEN) await expect(routeTo(proxy, host, true)).rejects.toMatchObject({ statusCode: 403 });
    },
  );

  test('has its proxy keep to the address that it checked when the name changes', async () => {
    const records = { 'changing.test': ['192.0.2.1'] };
    mockDns(records);
    const lookup: any = (await routeTo({}, 'changing.test', true)).dnsLookup;
    records['changing.test'] = ['127.0.0.1'];
    const address = await new Promise((resolve) => lookup('changing.test', {}, (_: null, to: string) => resolve(to)));
    expect(address).toBe('192.0.2.1');
  });
});

const BAD_URLS = [
  ...['/etc', 'file:///etc', 'ext::false', 'fd::0', 'git://git.test/a', '--upload-pack=false'],
  ...['ssh://-oProxyCommand=false/a', 'ssh://-o@git.test/a', 'git@-oProxyCommand=false:a', 'git@git.test:-a'],
  ...['https://user:hunter2@git.test/a', 'ssh://user:hunter2@git.test/a', 'https://git.test\\@other.test/a'],
  ...['https://git.test#@other.test/a', 'https://git.test/a\nb', 'https://%6cocalhost/a'],
  `https://${'hunter2'.repeat(6)}@git.test/a`,
];

describe('a git URL', () => {
  const parent = { url: 'https://git.test/team/app.git', secret: { name: 'git', data: { password: 'hunter2' } } };

  test.each([
    'https://git.test/a.git',
    'https://team@git.test/a',
    'http://git.test:8080/a',
    'ssh://git@git.test:2222/a',
    'git@git.test:a/b.git',
  ])('may be %s', (url) => expect(parseGitUrl(url).hostname).toBe('git.test'));

  test.each(BAD_URLS)('may not be %j, in a spec or a submodule, and is not quoted', (url) => {
    for (const parse of [() => parseGitUrl(url), () => submoduleRemote(parent, url)]) {
      expect(parse).toThrow(/a git URL must be/);
      expect(parse).not.toThrow(/hunter2/);
    }
  });

  test.each([
    ['../lib.git', 'https://git.test/team/lib.git'],
    ['../../../../other.test/lib.git', 'https://git.test/other.test/lib.git'],
    ['https://git.test/lib.git', 'https://git.test/lib.git'],
  ])('of the submodule %s stays on the server, with its credential', (url, resolved) => {
    expect(submoduleRemote(parent, url)).toEqual({ url: resolved, secret: parent.secret });
  });

  test.each(['https://other.test/lib', 'http://git.test/lib', 'https://git.test:8443/lib', 'git@git.test:lib'])(
    'of the submodule %s gets no credential',
    (url) => expect(submoduleRemote(parent, url)).toEqual({ url }),
  );
});
