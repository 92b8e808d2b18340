import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { run, sandbox } from '../../support/sandbox.ts';
import { withFolder } from '../images.ts';
import { PROXY_ENV } from '../pods.ts';
import { cachedLock } from './locks.ts';
import { CA_MOUNT, CA_SECRET, INSTALLING, type Texts } from './project.ts';

export interface Manifest {
  name?: string;
  version?: string;
  workspaces?: string[];
  scripts?: Texts;
  dependencies?: Texts;
  devDependencies?: Texts;
}

/** The last keeps download addresses in the lock, as npm does by default, whatever the host's .npmrc says. */
const LOCK_FLAGS = ['--package-lock-only', '--ignore-scripts', '--no-audit', '--omit-lockfile-registry-resolved=false'];

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const nanoidAfter = (change: number) => `3.3.${18 - change}`;

async function lockOf(files: Texts) {
  const lock = await cachedLock([files, LOCK_FLAGS], () =>
    withFolder(async (cwd) => {
      for (const [name, text] of Object.entries(files)) {
        await mkdir(dirname(join(cwd, name)), { recursive: true });
        await writeFile(join(cwd, name), text);
      }
      const env = { ...PROXY_ENV, NODE_EXTRA_CA_CERTS: sandbox.path('ca-bundle.crt') };
      await run(['npm', 'install', ...LOCK_FLAGS], { cwd, env });
      return readFile(join(cwd, 'package-lock.json'), 'utf8');
    }),
  );
  return JSON.parse(lock);
}

function manifestFiles(manifests: Record<string, Manifest>, own: string, nanoid: string): Texts {
  const files = Object.entries(manifests).map(([folder, manifest]) => {
    const dependencies = { ...manifest.dependencies, ...(folder === own && { nanoid }) };
    return [join(folder, 'package.json'), json({ name: 'bench', private: true, ...manifest, dependencies })];
  });
  return Object.fromEntries(files);
}

/** Each folder's package.json, and their lock. A change moves nanoid in the folder `own`, and leaves the rest locked. */
export async function npmDependencies(manifests: Record<string, Manifest>, change: number, own = ''): Promise<Texts> {
  const nanoid = nanoidAfter(change);
  const lock = await lockOf(manifestFiles(manifests, own, nanoidAfter(0)));
  // It depends on nothing, so its entry is all that differs, and the whole tree need not be resolved again.
  const alone = await lockOf(manifestFiles({ '': {} }, '', nanoid));
  lock.packages['node_modules/nanoid'] = alone.packages['node_modules/nanoid'];
  lock.packages[own].dependencies.nanoid = nanoid;
  return { ...manifestFiles(manifests, own, nanoid), 'package-lock.json': json(lock) };
}

export const NPM_CI = 'npm ci --prefer-offline --no-audit --no-fund --no-update-notifier';

/** A Dockerfile's step that installs from a cache mount. */
export function npmInstall(flags: string): string {
  const mounts = `--mount=type=cache,target=/root/.npm ${CA_MOUNT}`;
  return `RUN ${mounts} echo ${INSTALLING} && NODE_EXTRA_CA_CERTS=${CA_SECRET} ${NPM_CI} ${flags}`;
}
