// @ts-check
// Writes dist/, skipping each target whose sources are unchanged. Usage: build.js [TARGET...]
// Plain JavaScript, because npm runs it as `prepare` under whichever Node installs the package.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { fingerprint } from './toolchain.js';

process.chdir(fileURLToPath(new URL('../..', import.meta.url)));

const PROGRAM_SOURCES = ['src', 'workflows', 'activities', 'lib', 'crds'];
const ENTRYPOINTS = 'lib/build/runtimes/entrypoints';

/** @type {Record<string, {sources: string[], output: string, build: () => Promise<void> | void}>} */
const TARGETS = {
  operator: {
    sources: PROGRAM_SOURCES,
    output: 'dist/operator.js',
    build: () => bundle('operator', 'src/operator/main.ts'),
  },
  router: { sources: PROGRAM_SOURCES, output: 'dist/router.js', build: () => bundle('router', 'src/router/main.ts') },
  locks: {
    sources: ['lib'],
    output: 'dist/lock-worker.js',
    build: () => bundle('lock-worker', 'lib/build/locks/lock-worker.ts', true),
  },
  inspections: {
    sources: ['lib', 'crds'],
    output: 'dist/inspect-worker.js',
    build: () => bundle('inspect-worker', 'lib/build/inspection/inspect-worker.ts'),
  },
  cli: { sources: PROGRAM_SOURCES, output: 'dist/cli.js', build: () => bundle('cli', 'src/cli/main.ts', true) },
  sandbox: {
    sources: ['src/sandbox', 'src/bootstrap', 'lib/support'],
    output: 'dist/sandbox.js',
    build: () => bundle('sandbox', 'src/sandbox/daemon.ts', true),
  },
  workflows: { sources: ['workflows', 'lib', 'crds'], output: 'dist/workflows.js', build: bundleWorkflows },
  entrypoints: { sources: [ENTRYPOINTS], output: 'dist/entrypoints', build: copyEntrypoints },
};

/** With `splitting`, each `import()` becomes a chunk that loads on use. @param {string} name @param {string} entry */
async function bundle(name, entry, splitting = false) {
  const esbuild = await import('esbuild');
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const { metafile } = await esbuild.build({
    entryPoints: { [name]: entry },
    outdir: 'dist',
    chunkNames: `${name}-[name]-[hash]`,
    bundle: true,
    splitting,
    // The Kubernetes client is bundled, which leaves out its generated API classes: 60 MB and half a second.
    external: Object.keys(dependencies).filter((name) => name !== '@kubernetes/client-node'),
    banner: {
      js: "import { createRequire as require_ } from 'node:module'; const require = require_(import.meta.url);",
    },
    platform: 'node',
    format: 'esm',
    target: 'node22',
    metafile: true,
    logLevel: 'silent',
  });
  for (const file of readdirSync('dist')) {
    if (file.startsWith(`${name}-`) && !(`dist/${file}` in metafile.outputs)) rmSync(`dist/${file}`, { force: true });
  }
}

async function bundleWorkflows() {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const workflowsPath = `${process.cwd()}/workflows/index.ts`;
  const payloadConverterPath = `${process.cwd()}/workflows/payload-converter.ts`;
  const workflowInterceptorModules = [`${process.cwd()}/workflows/reserved-signals.ts`];
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    payloadConverterPath,
    workflowInterceptorModules,
    logger: new DefaultLogger('WARN'),
  });
  // The SDK takes a source-mapped stack trace for every promise, which is most of what a workflow task costs.
  // It freezes Error before any workflow code runs, so the limit is set by the bundle itself.
  const end = code.lastIndexOf('\n//# sourceMappingURL=');
  writeFileSync('dist/workflows.js', `${code.slice(0, end)}\nError.stackTraceLimit = 0;${code.slice(end)}`);
}

function copyEntrypoints() {
  rmSync('dist/entrypoints', { recursive: true, force: true });
  cpSync(ENTRYPOINTS, 'dist/entrypoints', { recursive: true });
}

/** @param {string[]} folders */
function stampOf(folders) {
  const files = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((file) => `${folder}/${String(file)}`),
  );
  const all = [...files.sort(), 'package.json', 'src/bootstrap/build.js'];
  return fingerprint(all.map((file) => [file, statSync(file, { throwIfNoEntry: false })?.mtimeMs]));
}

/** @param {string} name */
async function buildIfStale(name) {
  const target = TARGETS[name];
  if (!target) throw new Error(`The targets are ${Object.keys(TARGETS).join(', ')}.`);
  const stampFile = `dist/.stamps/${name}`;
  const stamp = stampOf(target.sources);
  if (existsSync(target.output) && existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) return;
  await target.build();
  writeFileSync(stampFile, stamp);
}

mkdirSync('dist/.stamps', { recursive: true });
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TARGETS);
await Promise.all(
  names.map((name) =>
    buildIfStale(name).catch((error) => {
      console.error(`Cannot build ${name}: ${error.message}`);
      process.exitCode = 1;
    }),
  ),
);
