// @ts-check
// The pinned programs from conda-forge. Plain JavaScript with no packages, as it runs before Node 24 and `npm ci`.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

export const KUBERNETES_VERSION = '1.34.3';

export const TOOLSETS = {
  node: ['nodejs=24.16.0'],
  cluster: [
    ...['server', 'node', 'client'].map((part) => `kubernetes-${part}=${KUBERNETES_VERSION}`),
    'etcd=3.4.16',
    'coredns=1.8.4',
    'kubernetes-helm=4.2.0',
    'crane=0.21.6',
    'cosign=3.0.4',
    'syft=1.44.0',
    'temporalio-cli=1.7.0',
  ],
  /** For `npm run check -- neighbours` alone. */
  neighbours: ['traefik=3.7.1', 'prometheus=2.34.0'],
};

/** @param {string[]} parts */
export function cachePath(...parts) {
  const { FUNCFLOW_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(FUNCFLOW_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'funcflow'), ...parts);
}

/** A short, stable name for a JSON value. @param {unknown} value */
export function fingerprint(value) {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 12);
}

/** @param {keyof typeof TOOLSETS} name */
export function toolsetPath(name) {
  return cachePath('tools', `${name}-${fingerprint(TOOLSETS[name])}`);
}

/** @param {string} prefix @param {string[]} packages */
export function micromambaArguments(prefix, packages) {
  return ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', ...packages];
}

/** Installs a toolset unless it is cached, and returns its `bin` folder. @param {keyof typeof TOOLSETS} name */
export function ensureToolset(name) {
  const prefix = toolsetPath(name);
  const marker = join(prefix, '.complete');
  if (!existsSync(marker)) {
    console.error(`Installing ${TOOLSETS[name].join(' ')} into ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    mkdirSync(cachePath('tools'), { recursive: true });
    // Progress goes to stderr, because callers capture stdout.
    const result = spawnSync('micromamba', micromambaArguments(prefix, TOOLSETS[name]), { stdio: ['ignore', 2, 2] });
    if (result.error) throw new Error(`micromamba must be on PATH to install ${TOOLSETS[name].join(' ')}.`);
    if (result.status !== 0) throw new Error(`micromamba could not install the ${name} tools: see its output above.`);
    writeFileSync(marker, '');
  }
  return join(prefix, 'bin');
}

/** Puts folders first on a PATH, once each. @param {string[]} folders @param {string} [path] */
export function prependPath(folders, path = process.env.PATH ?? '') {
  return [...new Set([...folders, ...path.split(delimiter)])].filter(Boolean).join(delimiter);
}

/** Runs a program on this terminal and returns its exit code. @param {string} program @param {string[]} args */
export function runInForeground(program, args, cwd = process.cwd()) {
  // Ctrl-C reaches the child too. Outliving it lets it clean up before the prompt returns.
  const outlive = () => {};
  process.on('SIGINT', outlive);
  const result = spawnSync(program, args, { stdio: 'inherit', cwd });
  process.off('SIGINT', outlive);
  if (result.error) throw result.error;
  return result.status ?? 1;
}
