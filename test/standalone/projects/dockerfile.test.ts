import { answer, released, server } from '../../support/building/index.ts';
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
