// How the usual frameworks are served in production, where a project's start script does not say.
import type { Files } from '../../files.ts';
import { notHonoured } from '../../manifest.ts';
import { lines } from '../../shell.ts';
import type { Site } from '../static/site.ts';
import { MAIN_FILES } from './main-file.ts';
import { allDependencies, type Package } from './package-json.ts';

export interface Framework {
  /** The package that marks it. */
  name: string;
  from: string;
  /** Either it makes files to serve, or this starts its server. */
  site?: Site;
  start?: string;
  /** For a project with no build script. */
  build?: string;
  /** Shell lines before and after the build. */
  prepare?: string;
  tidy?: string;
  /** Its output holds all that it needs. */
  selfContained?: boolean;
  /** Its server loads development dependencies. */
  needsDevelopment?: boolean;
}

interface Clues {
  pkg: Package;
  files: Files;
  /** A configuration file's code, without its comments. */
  config: (stem: string) => Promise<string>;
}

type Traits = Omit<Framework, 'name' | 'from'>;
type Rule = (clues: Clues) => Promise<Traits> | Traits;

/** A text that a configuration gives a key outright. One that it computes cannot be known here. */
function setting(code: string, key: string): string | undefined {
  return new RegExp(`\\b${key}["']?\\s{0,8}:\\s{0,8}["'\`]([\\w./-]{1,200})["'\`]`).exec(code)?.[1];
}

function flag(script = '', name: string): string | undefined {
  return new RegExp(` --${name}[ =]([\\w./-]{1,200})`).exec(script)?.[1];
}

function importsDevelopmentPackage(code: string, { devDependencies }: Package): boolean {
  const imports = [...code.matchAll(/(?:from |import |(?:require|import)\()["']((?:@[\w.-]+\/)?[\w.-]+)/g)];
  return imports.some(([, name = '']) => name in devDependencies);
}

function refuseAdapter(code: string, pattern: RegExp, replacement: string): void {
  const adapter = pattern.exec(code)?.[0];
  if (adapter) throw notHonoured(`${adapter} builds for another platform; use ${replacement} in its place`);
}

const NITRO = { start: 'node .output/server/index.mjs', selfContained: true };
const pages = (...folders: (string | undefined)[]): Site => ({ folders: folders.filter((one) => one !== undefined) });
const singlePage = (...folders: (string | undefined)[]): Site => ({ ...pages(...folders), fallback: 'index.html' });

/** Next.js leaves these out of a standalone server, for a CDN to serve. */
const ADD_STANDALONE_ASSETS = `for folder in public .next/static; do
  [ ! -d $folder ] || [ ! -f .next/standalone/server.js ] || cp -RT $folder .next/standalone/$folder
done`;

/** The first that a project depends on counts, so those that are built on others come first. */
const RULES: Record<string, Rule> = {
  async next({ config, files, pkg }) {
    const code = await config('next');
    if (setting(code, 'output') === 'export')
      return {
        build: 'next build',
        site: { ...pages(setting(code, 'distDir'), 'out'), base: setting(code, 'basePath') },
      };
    return {
      build: 'next build',
      start: 'next start',
      tidy: lines('rm -rf .next/cache', pkg.scripts.start?.includes('.next/standalone') && ADD_STANDALONE_ASSETS),
      needsDevelopment: files.has('next.config.ts') || importsDevelopmentPackage(code, pkg),
    };
  },
  nuxt({ pkg }) {
    if (/\bgenerate\b/.test(pkg.scripts.build ?? '')) return { site: pages('.output/public', 'dist') };
    return {
      build: 'nuxt build',
      ...(/^\D*2\./.test(allDependencies(pkg).nuxt ?? '') ? { start: 'nuxt start' } : NITRO),
    };
  },
  async '@sveltejs/kit'({ config }) {
    const code = (await config('svelte')) + (await config('vite'));
    refuseAdapter(code, /@sveltejs\/adapter-(vercel|netlify|cloudflare)/, '@sveltejs/adapter-node');
    if (code.includes('adapter-static'))
      return {
        site: {
          ...pages(setting(code, 'pages'), 'build'),
          fallback: setting(code, 'fallback'),
          base: setting(code, 'base'),
        },
      };
    const start = `${code.includes('adapter-bun') ? 'bun' : 'node'} ${setting(code, 'out') ?? 'build'}/index.js`;
    // This is how adapter-auto is told to make a Node server.
    return { start, prepare: code.includes('adapter-auto') ? 'export GCP_BUILDPACKS=true' : undefined };
  },
  async astro({ config, pkg }) {
    const code = await config('astro');
    const folder = setting(code, 'outDir') ?? 'dist';
    if (code.includes('@astrojs/node'))
      return {
        build: 'astro build',
        start: `node ${folder}/server/entry.mjs`,
        needsDevelopment: 'astro' in pkg.devDependencies,
      };
    refuseAdapter(code, /@astrojs\/(vercel|netlify|cloudflare)(?!\/static)/, '@astrojs/node');
    return { build: 'astro build', site: { ...pages(folder), base: setting(code, 'base') } };
  },
  '@nestjs/core': ({ pkg }) => ({ start: pkg.scripts['start:prod'] ?? 'node dist/main' }),
  '@react-router/dev': async ({ config }) =>
    /\bssr: ?false/.test(await config('react-router'))
      ? { site: singlePage('build/client') }
      : { start: 'react-router-serve build/server/index.js' },
  '@remix-run/dev': async ({ config }) =>
    /\bssr: ?false/.test(await config('vite'))
      ? { site: singlePage('build/client') }
      : { start: 'remix-serve build/server/index.js' },
  nitro: () => NITRO,
  nitropack: () => NITRO,
  vinxi: () => NITRO,
  // Without Nitro, these have no server but Vite's own.
  '@tanstack/react-start': () => ({ start: 'vite preview --host 0.0.0.0 --port "$PORT"' }),
  '@angular/core'({ pkg }) {
    const server = Object.entries(pkg.scripts).find(([name]) => name.startsWith('serve:ssr'))?.[1];
    return server ? { start: server } : { site: singlePage('dist/*/browser', 'dist/browser', 'dist/*', 'dist', 'www') };
  },
  'react-scripts': ({ pkg }) => ({
    site: { ...singlePage('build'), base: URL.parse(pkg.homepage ?? '', 'http://host')?.pathname },
    // It would take each warning for an error.
    prepare: 'unset CI',
  }),
  gatsby: () => ({ site: pages('public') }),
  '@docusaurus/core': async ({ config }) => ({
    site: { ...pages('build'), base: setting(await config('docusaurus'), 'baseUrl') },
  }),
  '@11ty/eleventy': () => ({ build: 'eleventy', site: pages('_site', 'dist', 'public') }),
  // Many servers use it for their manual.
  vitepress: ({ pkg, files }) =>
    files.first(pkg.main ?? '', ...MAIN_FILES)
      ? {}
      : { build: pkg.scripts['docs:build'], site: pages('.vitepress/dist', '*/.vitepress/dist') },
  expo: ({ pkg }) =>
    'react-native-web' in pkg.dependencies ? { build: 'expo export --platform web', site: singlePage('dist') } : {},
  'ember-cli': () => ({ site: singlePage('dist') }),
  '@rsbuild/core': () => ({ site: singlePage('dist') }),
  '@vue/cli-service': () => ({ site: singlePage('dist') }),
  async vite({ config, files, pkg }) {
    const code = await config('vite');
    const option = (name: string): string | undefined => flag(pkg.scripts.build, name) ?? setting(code, name);
    const folder = `${option('root') ?? '.'}/${option('outDir') ?? 'dist'}`;
    const isUsed = code || /\bvite\b/.test(pkg.scripts.build ?? '') || files.has('index.html');
    // Without a page, it builds a library or a server.
    if (!isUsed || !files.paths.some((path) => /^([^/]+\/)?index\.html$/.test(path))) return {};
    return { build: 'vite build', site: { ...singlePage(folder, 'dist', 'build'), base: option('base') } };
  },
  parcel: () => ({ site: singlePage('dist') }),
  'html-webpack-plugin': () => ({ site: singlePage('dist', 'build') }),
  'webpack-dev-server': () => ({ site: singlePage('dist', 'build') }),
};

/** A page at the top with nothing to run beside it, whose package.json is for a bundler or for tools. */
async function plainSite({ main, scripts }: Package, files: Files): Promise<Framework | undefined> {
  const runs = scripts.start ?? files.first('func.yaml', 'tsconfig.json', '_config.yml', main ?? '', ...MAIN_FILES);
  const page = runs ? undefined : await files.text('index.html');
  if (page === undefined || page.includes('node_modules/')) return undefined;
  return { name: 'index.html', from: 'index.html', site: pages('dist', 'build', '.') };
}

export async function findFramework(pkg: Package, files: Files): Promise<Framework | undefined> {
  const dependencies = allDependencies(pkg);
  async function config(stem: string): Promise<string> {
    const file = files.first(...['js', 'mjs', 'cjs', 'ts', 'mts'].map((type) => `${stem}.config.${type}`));
    const code = (await files.text(file ?? '')) ?? '';
    return code
      .split('\n')
      .filter((line) => !/^(\/\/|\/?\*)/.test(line.trim()))
      .join('\n');
  }
  const name = Object.keys(RULES).find((one) => one in dependencies);
  if (!name) return plainSite(pkg, files);
  return { name, from: `${name} in package.json`, ...(await RULES[name]?.({ pkg, files, config })) };
}
