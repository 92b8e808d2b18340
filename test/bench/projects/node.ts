import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { IMAGES } from '../../../src/sandbox/images/names.ts';
import { run, sandbox } from '../../support/sandbox.ts';
import { withFolder } from '../images.ts';
import { CA_FILE, PROXY_ENV } from '../pods.ts';
import { cachedLock, INSTALLING, type Project, type Texts } from './project.ts';

interface Manifest {
  main?: string;
  scripts?: Texts;
  dependencies?: Texts;
  devDependencies?: Texts;
}

/** The last keeps download addresses in the lock, as npm does by default, whatever the host's .npmrc says. */
const LOCK_FLAGS = ['--package-lock-only', '--ignore-scripts', '--no-audit', '--omit-lockfile-registry-resolved=false'];

/** package.json and its lock. Each change moves one real package to another version, and leaves the rest locked. */
export async function npmDependencies(manifest: Manifest, change: number): Promise<Texts> {
  const dependencies = { 'faas-js-runtime': '3.0.2', nanoid: `3.3.${11 - change}`, ...manifest.dependencies };
  const json = JSON.stringify({ name: 'bench', private: true, main: 'index.js', ...manifest, dependencies }, null, 2);
  const before = change > 0 ? await npmDependencies(manifest, 0) : {};
  const lock = await cachedLock([json, LOCK_FLAGS], () =>
    withFolder(async (cwd) => {
      for (const [name, text] of Object.entries({ ...before, 'package.json': json })) {
        await writeFile(join(cwd, name), text);
      }
      const env = { ...PROXY_ENV, NODE_EXTRA_CA_CERTS: sandbox.path('ca-bundle.crt') };
      await run(['npm', 'install', ...LOCK_FLAGS], { cwd, env });
      return readFile(join(cwd, 'package-lock.json'), 'utf8');
    }),
  );
  return { 'package.json': json, 'package-lock.json': lock };
}

/** npm's download cache would otherwise end up in the layer. */
const install = (flag: string) => `WORKDIR /app
COPY package.json package-lock.json ./
RUN echo ${INSTALLING} && NODE_EXTRA_CA_CERTS=${CA_FILE} npm ci ${flag} --no-audit --no-fund --no-update-notifier --cache /tmp/npm && rm -rf /tmp/npm`;

const entrypoint = (main: string) => `ENTRYPOINT ["/app/node_modules/.bin/faas-js-runtime", "./${main}"]`;

export const node: Project = {
  title: 'Node',
  dockerfile: `FROM ${IMAGES.node}
${install('--omit=dev')}
${entrypoint('index.js')}
COPY . .
`,
  dependencies: (change) => npmDependencies({}, change),
  source: (version) => ({
    'index.js': `const { nanoid } = require('nanoid');
module.exports = { handle: () => ({ version: '${version}', id: nanoid() }) };
`,
  }),
};

const TYPESCRIPT_MANIFEST = {
  main: 'build/index.js',
  scripts: { build: 'tsc' },
  devDependencies: { typescript: '5.9.3', '@types/node': '^24' },
};
const TSCONFIG = {
  compilerOptions: { target: 'es2022', module: 'commonjs', strict: true, skipLibCheck: true, outDir: 'build' },
  include: ['src'],
};

export const typescript: Project = {
  title: 'TypeScript',
  dockerfile: `FROM ${IMAGES.node} AS build
${install('--include=dev')}
COPY . .
RUN npm run build

FROM ${IMAGES.node}
${install('--omit=dev')}
${entrypoint('build/index.js')}
COPY --from=build /app/build build
`,
  dependencies: async (change) => ({
    ...(await npmDependencies(TYPESCRIPT_MANIFEST, change)),
    'tsconfig.json': JSON.stringify(TSCONFIG),
  }),
  source: (version) => ({
    'src/index.ts': `import { nanoid } from 'nanoid';
export const handle = (): { version: string; id: string } => ({ version: '${version}', id: nanoid() });
`,
  }),
};
