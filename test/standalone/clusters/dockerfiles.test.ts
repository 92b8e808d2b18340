import { PRIVATE_NPM_URL } from '../../../src/sandbox/network.ts';
import { answer, imageConfig, released, server } from '../../support/building/index.ts';
import { crane, eventually, expect, IMAGES, REGISTRY, test } from '../../support/index.ts';

const dockerfile = (base: string, ...steps: string[]) =>
  [`FROM ${base}`, ...steps, 'COPY server.js /', 'CMD ["node", "/server.js"]'].join('\n');

test('a user that an image names is the one that it runs as, built or prebuilt', async ({ ns }) => {
  const Dockerfile = dockerfile(
    IMAGES.node,
    'RUN useradd -m -u 1234 app && echo own >/home/app/file && chmod 700 /home/app',
    'USER app',
  );
  const says = "process.getuid() + require('fs').readFileSync(require('os').homedir() + '/file')";
  await ns.applyFunction('built', { source: { inline: { Dockerfile, ...server(says) } } });
  const { status } = await released(ns, 'built');
  expect(await answer(ns, 'built')).toBe('1234own\n');

  const image = `${REGISTRY}/${ns.name}/named:1`;
  await crane('mutate', status.image, '--user=app', `--tag=${image}`);
  await ns.applyFunction('prebuilt', { image });
  await released(ns, 'prebuilt');
  expect(await answer(ns, 'prebuilt')).toBe('1234own\n');
});

test("RUN steps trust the chart's caBundle, which stays out of the image", async ({ ns }) => {
  const step = `RUN node -e "fetch('${PRIVATE_NPM_URL}').then(({ status }) => fs.writeFileSync('/status', 'got ' + status))"`;
  const says =
    "require('fs').readFileSync('/status') + ' ' + require('child_process').execSync('find /run /dev/shm -type f')";
  await ns.applyFunction('app', { source: { inline: { Dockerfile: dockerfile(IMAGES.node, step), ...server(says) } } });
  const { status } = await released(ns, 'app');
  expect(await answer(ns, 'app')).toMatch(/^got 401 $/);
  expect((await imageConfig(status.image)).config.Env.join()).not.toContain('funcflow-ca');
});

test('a commit after a rebuild stays on the base that FROM has moved to', async ({ ns }) => {
  const base = `${REGISTRY}/${ns.name}/base:1`;
  const moveBase = (word: string) => crane('mutate', IMAGES.node, `--env=WORD=${word}`, `--tag=${base}`);
  const apply = (text: string) =>
    ns.applyFunction('app', {
      source: { inline: { Dockerfile: dockerfile(base), ...server(`process.env.WORD + '${text}'`) } },
    });
  await moveBase('old');
  await apply('1');
  await released(ns, 'app');
  await moveBase('new');
  await ns.signal('app', 'rebuild');
  await released(ns, 'app', 2);
  await apply('2');
  await released(ns, 'app', 3);
  await eventually(async () => expect(await answer(ns, 'app')).toBe('new2'));
});
