// @ts-check
// Every npm script starts here: it brings Node 24 and the packages, then runs the task with them.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ensureToolset, prependPath, runInForeground } from './toolchain.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const [task = '', ...args] = process.argv.slice(2);

const build = ['node', 'src/bootstrap/build.js'];
const lint = [['eslint', '.'], ['prettier', '--check', '--log-level=warn', '.'], ['tsc']];
const vitest = ['vitest', 'run', '--config', 'test/vitest.config.ts', ...args];

/** @type {Record<string, string[][]>} */
const TASKS = {
  start: [['node', 'src/sandbox/main.ts', 'demo']],
  sandbox: [['node', join(root, 'src/sandbox/main.ts'), 'sandbox', ...args]],
  build: [[...build, ...args]],
  lint,
  format: [['prettier', '--write', '--log-level=warn', ...(args.length > 0 ? args : ['.'])]],
  generate: [['node', 'deploy/generate.ts', ...args]],
  test: args.length > 0 ? [vitest] : [...lint, build, vitest],
  faults: [build, ['env', 'FAULT_SEEDS=1,2,3,4,5', 'FAULT_COUNT=40', 'node', 'test/standalone/run.ts', 'faults']],
  check: [build, ['node', 'test/standalone/run.ts', ...args]],
  bench: [build, ['node', 'test/bench/main.ts', ...args]],
};

/** @param {string} file @returns {Record<string, {version?: string, optional?: boolean}>} */
function lockedPackages(file) {
  return existsSync(join(root, file)) ? JSON.parse(readFileSync(join(root, file), 'utf8')).packages : {};
}

function ensurePackages() {
  const installed = lockedPackages('node_modules/.package-lock.json');
  const current = Object.entries(lockedPackages('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
  if (current) return;
  console.error('Installing the npm packages');
  const flags = ['--ignore-scripts', '--no-audit', '--no-fund', '--prefer-offline', '--include=dev'];
  if (spawnSync('npm', ['ci', ...flags], { cwd: root, stdio: ['ignore', 2, 2] }).status !== 0) {
    throw new Error('`npm ci` failed: see its output above.');
  }
}

function main() {
  const commands = TASKS[task];
  if (!commands) throw new Error(`Unknown task "${task}". The tasks are ${Object.keys(TASKS).join(', ')}.`);
  // The build runs on any Node 24, as it must in the operator's Dockerfile, which has no micromamba.
  const ownNode = task === 'build' && parseInt(process.versions.node) >= 24;
  const folders = [ownNode ? dirname(process.execPath) : ensureToolset('node'), join(root, 'node_modules/.bin')];
  if (['test', 'faults', 'check', 'bench', 'generate'].includes(task)) folders.push(ensureToolset('cluster'));
  process.env.PATH = prependPath(folders);
  // `npm run -s` would otherwise silence every npm below this one, errors included.
  delete process.env.npm_config_loglevel;
  ensurePackages();

  // npm moves to the package's root, but `publish DIR` and `exec` mean the caller's folder.
  const cwd = task === 'sandbox' ? (process.env.INIT_CWD ?? root) : root;
  for (const [program = '', ...rest] of commands) {
    if (commands.length > 1) console.error(`> ${[program, ...rest].join(' ')}`);
    const status = runInForeground(program, rest, cwd);
    if (status !== 0) return status;
  }
  return 0;
}

try {
  process.exitCode = main();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
