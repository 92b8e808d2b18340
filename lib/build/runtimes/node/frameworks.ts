// How the usual frameworks are served in production, where a project's start script does not say.
import type { Files } from '../../files.ts';
import { notHonoured } from '../../manifest.ts';
import type { Site } from '../static/site.ts';
import { allDependencies, type Package } from './package-json.ts';

export interface Framework {
  /** The package that marks it. */
  name: string;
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

type Rule = (clues: Clues) => Promise<Omit<Framework, 'name'>> | Omit<Framework, 'name'>;

/** A text that a configuration gives a key outright. One that it computes cannot be known here. */
function setting(code: string, key: string): string | undefined {
  return new RegExp(`\\b${key}["']?\\s{0,8}:\\s{0,8}["'\`]([\\w./-]{1,200})["'\`]`).exec(code)?.[1];
}

function refuseAdapter(code: string, pattern: RegExp, replacement: string): void {
  const adapter = pattern.exec(code)?.[0];
  if (adapter) throw notHonoured(`${adapter} builds for another platform; use ${replacement} in its place`);
}

const NITRO = { start: 'node .output/server/index.mjs', selfContained: true };
const pages = (...folders: (string | undefined)[]): Site => ({ folders: folders.filter((one) => one !== undefined) });
const singlePage = (...folders: (string | undefined)[]): Site => ({ ...pages(...folders), singlePage: true });

/** The first that a project depends on counts, so those that are built on others come first. */
const RULES: Record<string, Rule> = {
  async next({ config, files }) {
    const code = await config('next');
    if (setting(code, 'output') === 'export')
      return {
        build: 'next build',
        site: { ...pages(setting(code, 'distDir'), 'out'), base: setting(code, 'basePath') },
      };
    return {
      build: 'next build',
      start: 'next start',
      tidy: 'rm -rf .next/cache',
      needsDevelopment: files.has('next.config.ts'),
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
        site: { ...pages(setting(code, 'pages'), 'build'), singlePage: setting(code, 'fallback') === 'index.html' },
      };
    const start = `${code.includes('adapter-bun') ? 'bun' : 'node'} ${setting(code, 'out') ?? 'build'}/index.js`;
    // This is how adapter-auto is told to make a Node server.
    return { start, prepare: code.includes('adapter-auto') ? 'export GCP_BUILDPACKS=true' : undefined };
  },
  async astro({ config }) {
    const code = await config('astro');
    const folder = setting(code, 'outDir') ?? 'dist';
    if (code.includes('@astrojs/node')) return { start: `node ${folder}/server/entry.mjs` };
    if (setting(code, 'output') === 'server')
      refuseAdapter(code, /@astrojs\/(vercel|netlify|cloudflare)/, '@astrojs/node');
    return { site: { ...pages(folder), base: setting(code, 'base') } };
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
  vitepress: () => ({ site: pages('.vitepress/dist', '*/.vitepress/dist') }),
  '@vue/cli-service': () => ({ site: singlePage('dist') }),
  async vite({ config, files }) {
    const code = await config('vite');
    const [root = '.', folder = 'dist'] = [setting(code, 'root'), setting(code, 'outDir')];
    // Without a page, it builds a library or a server.
    if (!files.paths.some((path) => /^([^/]+\/)?index\.html$/.test(path))) return {};
    return { site: { ...singlePage(`${root}/${folder}`, 'dist', 'build'), base: setting(code, 'base') } };
  },
  parcel: () => ({ site: singlePage('dist') }),
  'webpack-dev-server': () => ({ site: singlePage('dist', 'build') }),
};

/** Start scripts that are for a developer's machine: they compile on the fly, and most listen on localhost only. */
export const DEVELOPMENT_SERVER =
  /(^|&& )(\w+=\S* |cross-env |npx |bunx )*(vite( (dev|serve|preview))?( -|$)|ng serve|(react-scripts|craco|react-app-rewired|docusaurus|nest) start|(next|nuxt|nuxi|astro|vitepress|vinxi) dev|astro preview|gatsby (develop|serve)|vue-cli-service serve|webpack(-dev-server| serve)|parcel (?!build)|parcel$|(@11ty\/)?eleventy --serve)/;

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
  return name ? { name, ...(await RULES[name]?.({ pkg, files, config })) } : undefined;
}
