import { answer } from '../../support/building/index.ts';
import { pkg, serve } from '../../support/building/node.ts';
import { expect, test } from '../../support/index.ts';

test('Vite is built and served as a single-page app, whatever its start script says', async ({ ns }) => {
  const page = await serve(ns, {
    ...pkg({ scripts: { start: 'vite', build: 'vite build --outDir web' }, devDependencies: { vite: '^7' } }),
    'index.html': '<script type="module" src="/main.js"></script>',
    'main.js': "document.title = 'From ' + import.meta.env.MODE",
  });
  expect(await answer(ns, 'app', /\/assets\/[^"]+/.exec(page)![0])).toContain('From production');
  expect(await answer(ns, 'app', '/orders/7')).toBe(page);
  expect((await ns.call('app', { path: '/main.js' })).status).toBe(404);
});

test('SvelteKit with the default adapter renders on the server', async ({ ns }) => {
  const devDependencies = {
    '@sveltejs/adapter-auto': '^6',
    '@sveltejs/kit': '^2',
    '@sveltejs/vite-plugin-svelte': '^6',
    svelte: '^5',
    vite: '^7',
  };
  const page = await serve(ns, {
    ...pkg({ type: 'module', scripts: { build: 'vite build' }, devDependencies }),
    'svelte.config.js':
      "import adapter from '@sveltejs/adapter-auto';\nexport default { kit: { adapter: adapter() } };",
    'vite.config.js': "import { sveltekit } from '@sveltejs/kit/vite';\nexport default { plugins: [sveltekit()] };",
    'src/app.html': '<html><head>%sveltekit.head%</head><body><div>%sveltekit.body%</div></body></html>',
    'src/routes/+page.server.js': 'export const load = () => ({ name: process.env.FUNCFLOW_FUNCTION });',
    'src/routes/+page.svelte': '<script>let { data } = $props();</script><h1>Hello {data.name}</h1>',
  });
  expect(page).toContain('Hello app');
});

test('Astro with its Node adapter listens beyond localhost', async ({ ns }) => {
  const page = await serve(ns, {
    ...pkg({ type: 'module', scripts: { start: 'astro dev' }, dependencies: { astro: '^5', '@astrojs/node': '^9' } }),
    'astro.config.mjs':
      "import node from '@astrojs/node';\nexport default { output: 'server', adapter: node({ mode: 'standalone' }) };",
    'src/pages/index.astro': '<h1>Hello {process.env.FUNCFLOW_FUNCTION}</h1>',
  });
  expect(page).toContain('Hello app');
});

test.for([
  ['next start', '{}'],
  ['node .next/standalone/server.js', "{ output: 'standalone' }"],
])('Next.js under "%s" serves its pages and its files', async ([start, config], { ns }) => {
  const page = await serve(ns, {
    ...pkg({
      scripts: { build: 'next build', start },
      dependencies: { next: '^15', react: '^19', 'react-dom': '^19' },
    }),
    'next.config.js': `module.exports = ${config};`,
    'pages/index.js': `export const getServerSideProps = () => ({ props: { name: process.env.FUNCFLOW_FUNCTION } });
      export default function Page({ name }) { return <h1>{'Hello ' + name}</h1>; }`,
    'public/note.txt': 'note',
  });
  expect(page).toContain('Hello app');
  expect(await answer(ns, 'app', '/note.txt')).toBe('note');
  expect((await ns.call('app', { path: /\/_next\/static\/[^"]+/.exec(page)![0] })).status).toBe(200);
});
