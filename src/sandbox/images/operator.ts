import { existsSync, readFileSync } from 'node:fs';
import { copyFile, mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { packagePath } from '../../bootstrap/package.ts';
import { run } from '../tools.ts';
import { debian, toolsLayer } from './catalog.ts';
import { digestOf, type LayerRecipe } from './layer.ts';
import { PATH, type ImageRecipe } from './push.ts';
import { AS_ROOT, filesLayer } from './recipes.ts';
import { nodeLayer, PINNED_NODE } from './runtimes.ts';

// The other platforms' binaries, and the Rust sources that they were built from.
const UNUSED = ['releases/aarch64-*', 'releases/*-darwin', 'releases/*-msvc', 'sdk-core'].map(
  (path) => `--exclude=*/@temporalio/core-bridge/${path}`,
);

/** All of the operator's image but its own code. These layers rarely change. */
export function operatorBase(): ImageRecipe {
  return {
    layers: [
      debian,
      nodeLayer(PINNED_NODE),
      toolsLayer('operator-tools', ['crane', 'cosign', 'syft']),
      productionPackages(),
    ],
    config: {
      Env: [PATH, 'NODE_ENV=production'],
      Entrypoint: ['node', '/app/dist/operator.js'],
      User: '65532:65532',
      WorkingDir: '/app',
    },
  };
}

/** The built operator. The CLI is left out, so that a change to it restarts nothing. */
export async function operatorCode(): Promise<LayerRecipe> {
  const programs = (await readdir(packagePath('dist'))).filter((name) =>
    /^(operator|router|workflows|lock-worker|inspect-worker)\b/.test(name),
  );
  const paths = ['package.json', ...programs.map((name) => `dist/${name}`), 'dist/entrypoints'];
  const entrypoints = await readdir(packagePath('dist/entrypoints'), { recursive: true, withFileTypes: true });
  const files = [
    ...paths.slice(0, -1).map((path) => packagePath(path)),
    ...entrypoints.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name)),
  ];
  const version = await Promise.all(files.sort().map(async (file) => [file, await digestOf(file)]));
  const copies = paths.map((path) => [`app/${path}`, { copy: packagePath(path) }] as const);
  return filesLayer('operator', Object.fromEntries(copies), version);
}

function productionPackages(): LayerRecipe {
  // An installed package comes without its lock file.
  const locked = existsSync(packagePath('package-lock.json'));
  const manifests = locked ? ['package.json', 'package-lock.json'] : ['package.json'];
  const { dependencies, packages = {} } = JSON.parse(readFileSync(packagePath(manifests.at(-1)!), 'utf8')) as {
    dependencies?: object;
    packages?: Record<string, { version: string; dev?: boolean }>;
  };
  const versions = Object.entries(packages).flatMap(([path, { version, dev }]) => (dev ? [] : `${path}@${version}`));
  return {
    name: 'operator-packages',
    inputs: [dependencies, versions, UNUSED],
    compress: false,
    build: async (tar, work) => {
      const app = join(work, 'app');
      await mkdir(app);
      for (const file of manifests) await copyFile(packagePath(file), join(app, file));
      await run({ cwd: app })`npm ${locked ? 'ci' : 'install'} --prefix ${app}
        --omit=dev --ignore-scripts --no-audit --no-fund --prefer-offline`;
      await run`tar -cf ${tar} ${AS_ROOT} ${UNUSED} -C ${work} app/node_modules`;
    },
  };
}
