import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crane, eventually, expect, funcflow, IMAGES, Namespace, REGISTRY, Repo, test } from '../support/index.ts';
import { tempFolder } from '../support/mocks.ts';
import { startReceiver } from '../support/receiver.ts';
import { untilGone } from '../support/serving.ts';

const FUNC_YAML = `specVersion: 0.36.0
runtime: node
run:
  envs:
    - { name: GREETING, value: Howdy }
    - { name: TOKEN, value: '{{ secret:token:value }}' }`;

const handler = (text: string) =>
  `exports.handle = () => [process.env.GREETING, '${text}', process.env.TOKEN, process.env.BASE].join(' ');`;

test('from a new folder to production', { timeout: 900_000 }, async ({ ns, onTestFinished }) => {
  const says = (place: Namespace, name: string, text: string) =>
    eventually(async () => expect((await place.call(name, { timeout: 30_000 })).body.trim()).toBe(text));
  const receiving = startReceiver(ns);

  // A working folder.
  const dir = join(tempFolder(), 'shop');
  await funcflow('create', dir, '--runtime=node');
  expect(await ns.funcflow('deploy', 'shop', '--from', dir)).toContain('shop is Ready');
  await says(ns, 'shop', '{"message":"Hello, world!"}');

  // The same project in git.
  const files = ['package.json', 'package-lock.json'].map((name) => [name, readFileSync(join(dir, name))]);
  const repo = await Repo.create({ ...Object.fromEntries(files), 'index.js': handler('one'), 'func.yaml': FUNC_YAML });
  const base = `${REGISTRY}/${ns.name}/base:stable`;
  const moveBase = (word: string) => crane('mutate', IMAGES.node, `--env=BASE=${word}`, `--tag=${base}`);
  await moveBase('old');
  await ns.applySecret('token', { value: 'staging' });
  const receiver = await receiving;
  await ns.applySecret('hook', { url: `${receiver.url}/hook` });
  await ns.funcflow('deploy', 'shop', '--git', repo.url, '--verify', 'Howdy', '--no-wait');
  await ns.applyFunction('shop', {
    source: { git: { url: repo.url, interval: '2s' } },
    build: { baseImage: base, followBase: true },
    rollout: { bake: '0s' },
    previews: { branches: 'preview/*' },
    notify: [{ type: 'webhook', secretRef: { name: 'hook' }, events: ['Failed'] }],
  });
  await says(ns, 'shop', 'Howdy one staging old');

  // A preview, whose func.yaml asks for the Secret in vain.
  await repo.branch('preview/idea', { 'index.js': handler('idea') });
  const [{ metadata: preview }] = (await eventually(async () => {
    const found = await ns.list('Function', 'funcflow.dev/preview-of=shop');
    return found.length === 1 && found;
  })) as any[];
  await ns.waitForPhase(preview.name, 'Ready');
  await says(ns, preview.name, 'Howdy idea  old');
  await repo.git('branch', '--delete', '--force', 'preview/idea');
  await repo.publish();
  await untilGone(ns, 'Function', preview.name);

  // Promotion, with func.yaml's settings, held for approval.
  const production = await Namespace.create();
  onTestFinished(() => production.remove());
  await production.applySecret('token', { value: 'production' });
  expect(await ns.funcflow('promote', 'shop', '--to', production.name, '--approval=Manual')).toContain(
    'AwaitingApproval',
  );
  expect(await production.find('Service', 'shop')).toBeUndefined();
  await production.funcflow('approve', 'shop');
  await says(production, 'shop', 'Howdy one production old');
  const { status } = await ns.get('Function', 'shop');
  expect((await production.get('Function', 'shop')).status).toMatchObject({
    image: status.image,
    baseImage: status.baseImage,
  });

  // A failed release, and its notice.
  const broken = await repo.commit({ 'index.js': "exports.handle = () => 'Nope';" });
  await expect(ns.funcflow('deploy', 'shop', '--git', repo.url, '--verify', 'Howdy')).rejects.toThrow(
    'does not contain',
  );
  const [notice] = (await eventually(
    async () => (await receiver.calls('/hook')).length > 0 && receiver.calls('/hook'),
  )) as any[];
  expect(notice.json.data).toMatchObject({
    function: 'shop',
    commit: broken,
    step: 'invoke',
    cause: expect.stringContaining('Nope'),
  });

  // A new base, under the commit that serves and not the broken one.
  await moveBase('new');
  await says(ns, 'shop', 'Howdy one staging new');
  const patched = await ns.waitFor('shop', (fn) => fn.status.baseImage !== status.baseImage);
  expect(patched.status).toMatchObject({ commit: status.commit, baseImage: `${base}@${await crane('digest', base)}` });
  expect(patched.status.attempt.trigger).toBe('BaseChanged');
  const tagged = (mark: string) =>
    crane('digest', `${status.image.split('@')[0]}:${mark}-shop-${patched.metadata.uid.slice(0, 8)}`);
  await eventually(async () => {
    expect([await tagged('serving'), await tagged('rollback')]).toEqual(
      [patched.status, status].map(({ image }) => image.split('@')[1]),
    );
  });

  expect(await ns.funcflow('delete', 'shop')).toBe('shop deleted');
  await eventually(async () => expect(await ns.list('Secret', 'funcflow.dev/upload-of')).toEqual([]));
});
