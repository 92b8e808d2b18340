import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseImageName } from '../../../lib/registry/image-name.ts';
import { Keychain, readLogins } from '../../../lib/registry/keychain.ts';
import { Registry } from '../../../lib/registry/registry.ts';
import type { Settings } from '../../../lib/support/settings.ts';
import { guardedNetwork, mockServer, settingsWith, tempFolder } from '../../support/mocks.ts';

const logins = (host: string, password: string, more = {}) =>
  readLogins('a Secret', JSON.stringify({ auths: { [host]: { username: 'user', password } }, ...more }));
const keychainOf = (settings: Settings, namespace = 'ours', own: ReturnType<typeof logins>[] = []) =>
  new Keychain(settings, namespace, own, [logins('registry.test', 'operator')]);

async function registryWith(handler: Parameters<typeof guardedNetwork>[0]) {
  const { proxy, guardUrl } = await guardedNetwork(handler);
  const settings = settingsWith({ proxy });
  return { settings, registry: new Registry(settings, guardUrl) };
}

/** Every image exists, for a caller with the given password. */
const privateRegistry = (password: string) =>
  registryWith((_url, { headers }, response) => {
    if (headers.authorization !== `Basic ${btoa(`user:${password}`)}`)
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="test"' }).end();
    const manifest = { 'docker-content-digest': `sha256:${'a'.repeat(64)}`, 'content-length': 2 };
    response.writeHead(200, { ...manifest, 'content-type': 'application/vnd.oci.image.manifest.v1+json' }).end('{}');
  });

describe("a namespace's share of the registry", () => {
  const check = (name: string, access: 'read' | 'write') => () =>
    keychainOf(settingsWith()).check('the field', parseImageName(name).repository, access);

  test.each([
    'registry.test/functions/theirs/app',
    'registry.test/functions/theirs/app/cache',
    'registry.test/functions/ours-too/app',
    'REGISTRY.test/functions/theirs/app',
    'registry.test.:443/functions/theirs/app',
    'second-name.test/functions/theirs/app',
  ])('leaves out %s', (name) => {
    expect(check(name, 'read')).toThrow(/does not belong to this namespace/);
    expect(check(name, 'write')).toThrow(/does not belong to this namespace/);
  });

  test.each(['registry.test/base/node', 'registry.test/functions/theirs'])('lets %s be read only', (name) => {
    expect(check(name, 'read')).not.toThrow();
    expect(check(name, 'write')).toThrow(/does not belong/);
  });

  test.each(['registry.test/functions/ours/app', 'other.test/team/app'])('lets %s be written', (name) => {
    expect(check(name, 'write')).not.toThrow();
  });

  test.each(['--insecure', 'registry.test/functions/ours/../theirs/app', 'a.test/b c', 'u:p@a.test/b', '/etc/passwd'])(
    'cannot be left by the name %s',
    (name) => expect(() => parseImageName(name)).toThrow(/not an image name/),
  );
});

test.each([
  ['ours_app', true],
  ['ours_app_cache', true],
  ['theirs_app', false],
  ['ours-too_app', false],
  ['ours', false],
  ['ours/app', false],
])('with flat names, whether %s is ours is %s', (name, isOurs) => {
  const keychain = keychainOf(settingsWith({ registry: 'docker.io/acme', registryLayout: 'flat' }));
  const write = () => keychain.check('the field', `docker.io/acme/${name}`, 'write');
  expect(keychain.isTrusted(`docker.io/acme/${name}`)).toBe(isOurs);
  if (isOurs) write();
  else expect(write).toThrow('starts with docker.io/acme/ours_');
});

describe('crane', () => {
  test("gets the operator's credential for the namespace's own images and base images only", async () => {
    const { registry, settings } = await privateRegistry('operator');
    const pin = (path: string) => registry.pin(keychainOf(settings), `registry.test/${path}:1`);
    await expect(pin('functions/ours/app')).resolves.toContain('@sha256:');
    await expect(pin('base/node')).resolves.toContain('@sha256:');
    await expect(pin('functions/theirs/app')).rejects.toMatchObject({ type: 'AuthenticationFailed' });
    await expect(pin('elsewhere/app')).rejects.toMatchObject({ type: 'AuthenticationFailed' });
  });

  test("is tried again when the operator's credential has expired, and then reads the renewed one", async () => {
    const { registry, settings } = await privateRegistry('renewed');
    const registryAuthFile = join(tempFolder(), 'config.json');
    const pinWith = async (password: string) => {
      writeFileSync(registryAuthFile, JSON.stringify({ auths: { 'registry.test': { username: 'user', password } } }));
      return registry.pin(
        await Keychain.load({ ...settings, registryAuthFile }, 'ours', []),
        'registry.test/functions/ours/app:1',
      );
    };
    await expect(pinWith('expired')).rejects.toMatchObject({ type: 'AuthenticationFailed', nonRetryable: false });
    await expect(pinWith('renewed')).resolves.toContain('@sha256:');
  });

  test("does not share one namespace's answer with another that asks at the same time", async () => {
    const { registry, settings } = await privateRegistry('tenant');
    const keychains = [keychainOf(settings, 'ours', [logins('other.test', 'tenant')]), keychainOf(settings, 'theirs')];
    const results = await Promise.allSettled(keychains.map((keychain) => registry.pin(keychain, 'other.test/app:1')));
    expect(results).toMatchObject([{ status: 'fulfilled' }, { reason: { type: 'AuthenticationFailed' } }]);
  });

  test("is given no credential helper from a tenant's Secret", () => {
    const own = logins('other.test', 'tenant', { credsStore: 'helper', credHelpers: { 'other.test': 'helper' } });
    expect(JSON.parse(keychainOf(settingsWith(), 'ours', [own]).dockerConfig(['other.test/app']))).toEqual({
      auths: { 'other.test/app': { username: 'user', password: 'tenant' } },
    });
  });

  const leads = {
    redirect: (to: string) => [307, { location: to }] as const,
    realm: (to: string) => [401, { 'www-authenticate': `Bearer realm="${to}",service="test"` }] as const,
  };

  // crane asks no proxy for loopback, so this rests on its own check. The name localhost is in test/e2e/tenants.test.ts.
  test.each(['redirect', 'realm'] as const)("does not follow a registry's %s to a loopback address", async (lead) => {
    const inside = await mockServer();
    const { registry, settings } = await registryWith((url, _request, response) => {
      const [status, headers] = leads[lead](inside.url);
      if (lead === 'redirect' && url.pathname === '/v2/') response.end();
      else response.writeHead(status, headers).end();
    });
    await expect(registry.pin(keychainOf(settings), 'other.test/app:1')).rejects.toThrow(/private.*link-local/);
    expect(inside.requests).toHaveLength(0);
  });
});
