// The hosted registries do not run here. A small server gives their documented answers.
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { digestOf, imageOf } from '../../../lib/registry/image.ts';
import { Keychain } from '../../../lib/registry/keychain.ts';
import { Registry } from '../../../lib/registry/registry.ts';
import { guardedNetwork, settingsWith } from '../../support/mocks.ts';

const NAME = 'registry.test/functions/ours/app';
const TYPE = 'application/vnd.oci.image.manifest.v1+json';

type Refusal = [status: number, code: string, message: string];

function imageLabelled(label: string) {
  const config = Buffer.from(
    JSON.stringify({ config: { Labels: { label } }, rootfs: { type: 'layers', diff_ids: [] } }),
  );
  const descriptor = { mediaType: 'application/vnd.oci.image.config.v1+json', digest: digestOf(config), size: 1 };
  return imageOf({ mediaType: TYPE, config: descriptor, layers: [] } as any, config);
}

/** A registry in memory. `refuses` may answer first. */
async function hosted(refuses: (method: string, path: string, has: boolean) => Refusal | false) {
  const stored = new Map<string, Buffer>();
  const network = await guardedNetwork(async (url, request, response) => {
    const { method = '' } = request;
    const body = await buffer(request);
    const path = url.pathname.replace(/^.*\/(?=manifests\/|blobs\/)/, '');
    const refusal = path !== '/v2/' && refuses(method, path, stored.has(path));
    if (refusal)
      return response
        .writeHead(refusal[0])
        .end(JSON.stringify({ errors: [{ code: refusal[1], message: refusal[2] }] }));
    if (method === 'POST') return response.writeHead(202, { location: `${url.pathname}1` }).end();
    if (method === 'PUT') {
      stored.set(path, body).set(`${path.split('/')[0]}/${digestOf(body)}`, body);
      return response.writeHead(201).end();
    }
    const found = stored.get(path);
    if (!found) return response.writeHead(path === '/v2/' ? 200 : 404).end();
    const headers = { 'content-type': TYPE, 'content-length': found.length, 'docker-content-digest': digestOf(found) };
    response.writeHead(200, headers).end(found);
  });
  const settings = settingsWith({ proxy: network.proxy });
  const [registry, keychain] = [new Registry(settings, network.guardUrl), new Keychain(settings, 'ours', [], [])];
  return { ...network, registry, keychain, repository: registry.open(keychain, NAME, new AbortController().signal) };
}

test('where a repository that is not there yet answers 401, as on Quay and Docker Hub, the push decides', async () => {
  const { repository } = await hosted((method, _, has) => method === 'GET' && !has && [401, 'UNAUTHORIZED', 'no']);
  expect(await repository.find('one')).toBeUndefined();
  const pinned = await repository.pushImage(imageLabelled('one'), 'one');
  expect((await repository.find('one'))?.pinned).toBe(pinned);
});

test("a missing repository on ECR stalls with ECR's words and the fix", async () => {
  const words = "The repository with name 'functions/ours/app' does not exist in the registry with id '1'";
  const { repository } = await hosted(() => [404, 'NAME_UNKNOWN', words]);
  await expect(repository.pushImage(imageLabelled('one'), 'one')).rejects.toMatchObject({
    type: 'RepositoryMissing',
    nonRetryable: true,
    message: expect.stringMatching(new RegExp(`create ${NAME}.*${words}`)),
  });
});

test('where tags are immutable, an image whose tag is taken is pushed all the same', async () => {
  const words = 'cannot be overwritten because the repository is immutable';
  const { repository } = await hosted(
    (method, path, has) => method === 'PUT' && has && path.startsWith('manifests') && [400, 'TAG_INVALID', words],
  );
  const pushes = [];
  for (const label of ['one', 'one', 'two', 'two'])
    pushes.push(await repository.pushImage(imageLabelled(label), 'tag'));
  expect(new Set(pushes).size).toBe(2);
  expect((await repository.find('tag'))?.pinned).toBe(pushes[0]);
  expect((await repository.find(pushes[2].split('@')[1]))?.pinned).toBe(pushes[2]);
});

test("a base is checked by HEAD, and its last pin serves through Docker Hub's 429", async () => {
  let isLimited = false;
  const { registry, keychain, repository, requests } = await hosted(
    () => isLimited && [429, 'TOOMANYREQUESTS', 'You have reached your pull rate limit'],
  );
  const pinned = await repository.pushImage(imageLabelled('base'), '1');
  const pin = (fresh = false) => registry.pinBase(keychain, `${NAME}:1`, 'amd64', fresh);
  expect(await pin()).toBe(pinned);

  requests.length = 0;
  expect(await pin(true)).toBe(pinned);
  expect(requests.filter(({ url }) => url?.includes('manifests')).map(({ method }) => method)).toEqual(['HEAD']);

  isLimited = true;
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 600_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await pin()).toBe(pinned);
  expect(requests.length).toBeGreaterThan(2);
});
