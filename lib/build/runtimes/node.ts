import { posix } from 'node:path';
import { z } from 'zod';
import { messageOf, terminal } from '../../support/errors.ts';
import { KNATIVE_PROBES } from '../../support/probes.ts';
import { MANAGER_FILES, packageManager } from './package-managers.ts';
import {
  entrypointFile,
  procfileCommand,
  shellQuote,
  START_SCRIPT,
  startScript,
  type Files,
  type Recipe,
  type Runtime,
} from './runtime.ts';

const names = z.record(z.string(), z.string()).default({});
const packageJson = z.looseObject({
  main: z.string().optional(),
  packageManager: z.string().optional(),
  scripts: names,
  dependencies: names,
  devDependencies: names,
  optionalDependencies: names,
});
type PackageJson = z.infer<typeof packageJson>;

const HANDLER_RUNTIME = 'faas-js-runtime';
const ADD_HANDLER_RUNTIME = `npm install --prefix .funcflow --no-package-lock --no-save ${HANDLER_RUNTIME}@3.0.2`;
const MAIN_FILES = ['server.js', 'index.js', 'index.mjs', 'index.cjs', 'app.js'];

async function readPackageJson(files: Files): Promise<PackageJson> {
  const text = (await files.text('package.json')) ?? '{}';
  try {
    return packageJson.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error).replace(/\s+/g, ' ') : messageOf(error);
    throw terminal('InvalidSource', `package.json is not valid (${cause}); mend it and commit`);
  }
}

/** True when the install reads the source, through scripts of its own or local packages. It is then not cached. */
function installNeedsSource(
  files: Files,
  { scripts, workspaces, dependencies, devDependencies }: PackageJson,
): boolean {
  const hooks = ['preinstall', 'install', 'postinstall', 'prepare'].map((name) => scripts[name]);
  const local = Object.values({ ...dependencies, ...devDependencies }).some((range) =>
    /^(file:|link:|portal:|workspace:|\.)/.test(range),
  );
  const ownHook = hooks.some((hook) => hook && !/^husky( install)?$/.test(hook));
  return ownHook || local || Boolean(workspaces) || files.has('binding.gyp');
}

/** The project's own start command, else its main file: as a server if it listens, as a handler if not. */
async function startCommand(files: Files, manifest: PackageJson, compiled: boolean): Promise<string> {
  const { prestart, start = await procfileCommand(files) } = manifest.scripts;
  if (start) return prestart ? `(${prestart}) && ${start}` : start;
  const declared = manifest.main && posix.normalize(manifest.main);
  const written = [declared, ...MAIN_FILES].find((path) => path && files.has(path));
  const main = compiled ? (declared ?? written ?? 'build/index.js') : written;
  if (!main)
    throw terminal('NoEntryPoint', 'there is nothing to run; add a start script to package.json, or an index.js');
  const code = (await files.text(main)) ?? (await files.text('src/index.ts')) ?? '';
  const isServer = main === 'server.js' || /\b(listen|serve)\s*\(/.test(code);
  return `${isServer ? 'node' : HANDLER_RUNTIME} ${shellQuote(`./${main}`)}`;
}

async function recipe(files: Files, alwaysCompile: boolean): Promise<Recipe> {
  const manifest = await readPackageJson(files);
  const { scripts, dependencies, devDependencies, optionalDependencies } = manifest;
  const compiler = alwaysCompile && 'typescript' in { ...dependencies, ...devDependencies } && 'node_modules/.bin/tsc';
  const build = scripts.build ? 'npm run build' : compiler;
  const command = await startCommand(files, manifest, Boolean(build));
  const isHandler = command.includes(HANDLER_RUNTIME);
  const addRuntime = isHandler && !(HANDLER_RUNTIME in dependencies) && ADD_HANDLER_RUNTIME;
  const hasDependencies = Object.keys({ ...dependencies, ...optionalDependencies }).length > 0;
  const manager = await packageManager(files, manifest.packageManager);
  const lines = (...steps: (string | false)[]): string => steps.filter(Boolean).join('\n');
  const exports = [
    'NODE_ENV="${NODE_ENV:-production}"',
    'FUNC_PORT="${FUNC_PORT:-$PORT}"',
    'HOME=/tmp',
    'PATH="/app/node_modules/.bin:/app/.funcflow/node_modules/.bin:$PATH"',
    'NODE_OPTIONS="--require /app/.funcflow/drain.cjs ${NODE_OPTIONS:-}"',
  ];
  const common: Recipe = {
    base: 'node',
    generated: { [START_SCRIPT]: startScript(exports, command), '.funcflow/drain.cjs': entrypointFile('drain.cjs') },
    omit: hasDependencies ? /^(node_modules\/|\.npmrc$|\.yarnrc(\.yml)?$)/ : /^\.npmrc$/,
    entrypoint: `/app/${START_SCRIPT}`,
    probes: isHandler ? KNATIVE_PROBES : undefined,
  };
  const dropCredentials = 'rm -f .npmrc .yarnrc .yarnrc.yml';

  if (installNeedsSource(files, manifest)) {
    const script = lines(manager.installAll, build, manager.prune, addRuntime, dropCredentials, 'pack app / app');
    return { ...common, compile: { script } };
  }
  // Without its scripts and version, package.json changes only when the install would.
  const forInstall = JSON.stringify({ ...manifest, scripts: undefined, version: undefined });
  const manifests = {
    paths: files.paths.filter((path) => MANAGER_FILES.test(path)),
    generated: { 'package.json': forInstall },
  };
  const install = lines(hasDependencies && manager.installProduction, addRuntime);
  const keep = 'find . -mindepth 1 -maxdepth 1 ! -name node_modules ! -name .funcflow -exec rm -rf {} +';
  const compile = build && {
    cache: {
      manifests,
      before: lines(
        manager.installAll,
        'mkdir -p node_modules',
        'pack cache / --no-recursion app --recursion app/node_modules',
      ),
    },
    script: lines(
      'touch /work/before-build',
      build,
      dropCredentials,
      // Generators such as Prisma's write into node_modules.
      `(cd /; find app/node_modules -name .cache -prune -o -type f -newer /work/before-build -print | sort) >/work/generated`,
      `(cd /; find app -mindepth 1 -maxdepth 1 ! -name node_modules | sort) >>/work/generated`,
      'pack app / --verbatim-files-from -T /work/generated',
    ),
  };
  return {
    ...common,
    dependencies: install ? { manifests, script: lines(install, keep) } : undefined,
    compile: compile || undefined,
  };
}

export const node: Runtime = {
  detect: (files) => {
    // A Python project often keeps a package.json for its front end's tools.
    const python = files.has('pyproject.toml') || files.has('requirements.txt');
    return MAIN_FILES.some((path) => files.has(path)) || (files.has('package.json') && !python);
  },
  recipe: (files) => recipe(files, false),
};

export const typescript: Runtime = {
  detect: (files) => files.has('package.json') && files.has('tsconfig.json'),
  recipe: (files) => recipe(files, true),
};
