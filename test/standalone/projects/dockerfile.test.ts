import { answer, BUILD_ONLY, buildLog, released, server } from '../../support/building/index.ts';
import { filesOf } from '../../support/building/warm.ts';
import { consistently, eventually, expect, IMAGES, Repo, test } from '../../support/index.ts';

const LISTING = server("require('fs').readdirSync('/srv', { recursive: true }).sort().join(' ')")['server.js'];
const dockerfile = (...steps: string[]) => [`FROM ${IMAGES.node}`, ...steps, 'CMD ["node", "/server.js"]'].join('\r\n');

test('a Dockerfile takes from a wider context, and only that releases it', async ({ ns }) => {
  const repo = await Repo.create({
    'docker/orders': `\uFEFF${dockerfile('COPY apps/orders/server.js /', 'COPY lib /srv')}`,
    'docker/orders.dockerignore': '\uFEFF**/*.md\r\n',
    '.dockerignore': 'lib',
    'apps/orders/server.js': LISTING,
    'apps/users/server.js': '',
    'lib/a.js': '',
    'lib/docs/a.md': '',
  });
  await ns.applyFunction('app', {
    source: { git: { url: repo.url, path: 'apps/orders', interval: '1s' } },
    build: { dockerfile: { path: 'docker/orders', context: '.' } },
  });
  await released(ns, 'app');
  expect(await answer(ns, 'app')).toBe('a.js docs');

  await repo.commit({ 'apps/users/server.js': 'changed', 'lib/docs/a.md': 'changed' });
  await consistently(async () => expect(await ns.list('Release')).toHaveLength(1), { timeout: 3000 });
  await repo.commit({ 'lib/b.js': '' });
  await released(ns, 'app', 2);
  await eventually(async () => expect(await answer(ns, 'app')).toBe('a.js b.js docs'));
});

test('a Dockerfile outside its context follows a link, and .dockerignore holds', async ({ ns }) => {
  const { url } = await Repo.create({
    'app/Dockerfile': dockerfile('COPY server.js /', 'COPY current/ /srv'),
    'src/.dockerignore': '**/*.key',
    'src/server.js': LISTING,
    'src/current': { symlink: 'v2' },
    'src/v2/a.js': '',
    'src/v2/a.key': '',
  });
  await ns.applyFunction('app', { source: { git: { url, path: 'app' } }, build: { dockerfile: { context: 'src' } } });
  await released(ns, 'app');
  expect(await answer(ns, 'app')).toBe('a.js');
});

const copying = (...last: string[]) =>
  dockerfile(
    'RUN mkdir -m 750 /app && chown 7:7 /app && ln -s /app /link',
    'COPY read.txt /app/',
    'RUN cp /app/read.txt /app/made.txt',
    'COPY --chown=nobody:nogroup . /link/',
    'WORKDIR /app/work',
    'COPY src/*.txt run.sh ./',
    ...last,
  );

test("a change to files that a Dockerfile only copies takes no builder, and gives buildah's own files", async ({
  ns,
}) => {
  const long = `src/${'längër/'.repeat(30)}name.txt`;
  const repo = await Repo.create({
    Dockerfile: copying(),
    // A last RUN leaves nothing to fill in, so buildah makes all of this one.
    whole: copying('RUN true'),
    '.dockerignore': '*.key',
    'secret.key': 'no',
    'read.txt': 'first',
    'run.sh': { executable: 'first' },
    'src/a.txt': 'first',
    'src/link': { symlink: 'a.txt' },
    [long]: 'first',
  });
  const release = async (name: string, number: number, build = {}) => {
    await ns.applyFunction(name, { source: { git: { url: repo.url, revision: repo.head } }, build, ...BUILD_ONLY });
    return (await released(ns, name, number)).status.image;
  };
  await release('app', 1);
  await repo.commit({ 'read.txt': 'second' });
  await release('app', 2);
  expect(await buildLog(ns, 'app', 2)).toContain('RUN cp');

  await repo.commit({ 'run.sh': { executable: 'third' }, 'src/a.txt': 'third'.repeat(200_000), [long]: '' });
  const filled = await release('app', 3);
  expect(await buildLog(ns, 'app', 3)).toBeUndefined();
  expect(await filesOf(filled)).toEqual(await filesOf(await release('whole', 1, { dockerfile: { path: 'whole' } })));
});
