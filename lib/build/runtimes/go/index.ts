import { posix } from 'node:path';
import type { Finding } from '../../../../crds/source.ts';
import { joinPaths } from '../../../source/snapshot.ts';
import type { Files } from '../../files.ts';
import { frontEndOf } from '../node/front-end.ts';
import type { Context, Recipe, Runtime } from '../runtime.ts';
import { chooseLaunch, type Choice } from './launch.ts';
import { parseModFile } from './mod-file.ts';
import { findModules, type Module, type Modules } from './modules.ts';
import { buildScript, CACHE, CERTIFICATES, environment, goBuild } from './script.ts';
import { isGoSource, Sources } from './sources.ts';
import { goToolchain } from './version.ts';
import { workspaceOf } from './workspace.ts';

const OTHER_MANIFESTS = ['package.json', 'pyproject.toml', 'requirements.txt', 'Pipfile', 'pom.xml', 'Cargo.toml'];
const OTHER_PROGRAMS = ['server.js', 'index.js', 'app.js', 'main.py', 'app.py', 'server.py'];

/** A folder inside a module has no go.mod of its own. */
function detect(files: Files): string | undefined {
  const marker = files.first('go.mod', 'go.work');
  if (marker ?? files.first(...OTHER_PROGRAMS)) return marker;
  if (files.has('main.go')) return 'main.go';
  if (files.first(...OTHER_MANIFESTS)) return undefined;
  return files.paths.find((path) => /^(cmd\/([^/]+\/)?)?[^/]+$/.test(path) && isGoSource(posix.basename(path)));
}

/** Go reads go.sum as a lock file. Where there is none, or the entry point has imports of its own, it may add to it. */
async function dependencies(
  sources: Sources,
  modules: Modules | undefined,
  choice: Choice,
): Promise<{ flag?: string; manager: Finding }> {
  if (!modules)
    return { flag: '-mod=mod', manager: { value: 'go modules, at their latest versions', from: 'no go.mod' } };
  const { folder, name } = modules.top;
  if (modules.vendored)
    return {
      flag: '-mod=vendor',
      manager: { value: 'go modules, vendored', from: folder.pathOf('vendor/modules.txt') },
    };
  if (name === 'go.work') return { manager: { value: 'go modules, as a workspace', from: folder.pathOf(name) } };
  const isLocked = (await sources.names(folder)).includes('go.sum');
  const flag = isLocked && choice.entryPoint?.format !== 'cloudevent' ? undefined : '-mod=mod';
  return { flag, manager: { value: 'go modules', from: folder.pathOf(isLocked ? 'go.sum' : 'go.mod') } };
}

function startOf({ run }: Choice, folder: string): Recipe['start'] {
  if ('path' in run) return { program: posix.join('/app', folder, run.path), args: run.args };
  return {
    command: run.command,
    exports: ['PATH="$PWD/bin:$PATH"', `SSL_CERT_FILE="\${SSL_CERT_FILE:-/app/${CERTIFICATES}}"`],
  };
}

async function recipe(context: Context): Promise<Recipe> {
  const { folder: own, build, images } = context;
  const sources = new Sources(context);
  const modules = await findModules(sources, own);
  const main: Module[] = modules?.main ?? [{ name: 'function', folder: own, file: parseModFile('') }];
  const toolchain = await goToolchain(context, modules);
  const choice = await chooseLaunch(context, sources, main);
  const { workspace, opened = [] } = (modules && (await workspaceOf(context, sources, modules, choice))) ?? {};
  const { flag, manager } = await dependencies(sources, modules, choice);
  const frontEnd = await frontEndOf(context);

  const root = workspace?.root ?? own;
  const folder = root.relative(own);
  const hasShell = 'command' in choice.run;
  const generated = Object.fromEntries(
    Object.entries(choice.entryPoint?.files ?? {}).map(([path, text]) => [joinPaths(folder, path), text]),
  );
  const script = buildScript({
    choice,
    folder,
    opened: opened.map((one) => ({ ...one, path: posix.relative(`/${root.path}`, `/${one.path}`) })),
    modFlag: flag,
    frontEnd: frontEnd?.script,
    command: build.command,
    needsStatic: !build.baseImage,
  });
  const compiles = choice.programs.map((program) => goBuild(flag, program, program.path));
  const commands = [frontEnd?.build.value, build.command, ...compiles].filter(Boolean).join(' && ');
  const from = [frontEnd?.build.from, build.command ? 'build.command' : choice.start.from].filter(Boolean).join(', ');
  const manifests = main.flatMap((module) =>
    ['go.mod', 'go.sum'].map((name) => joinPaths(root.relative(module.folder), name)),
  );
  return {
    detected: { version: toolchain.version, manager, build: { value: commands, from }, start: choice.start },
    images: { ...toolchain.images, ...(hasShell && { run: images.languages.rust.run }), node: frontEnd?.image },
    workspace,
    environment: environment(toolchain.selection, modules?.top.name === 'go.work'),
    generated,
    build: {
      script: modules ? script : `[ -e go.mod ] || go mod init function\n${script}`,
      output: 'files',
      cache: {
        manifests: { paths: manifests, generated },
        paths: [CACHE],
      },
    },
    start: startOf(choice, folder),
    probes: choice.entryPoint?.probes,
    format: choice.entryPoint?.format,
    drains: choice.entryPoint && true,
  };
}

export const go: Runtime = { detect, recipe };
