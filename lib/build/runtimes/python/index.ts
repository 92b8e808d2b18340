import type { Finding } from '../../../../crds/source.ts';
import { isWithin } from '../../../source/snapshot.ts';
import { KNATIVE_PROBES } from '../../../support/probes.ts';
import { Folder } from '../../files.ts';
import { procfileCommand } from '../../procfile.ts';
import { lines, shellQuote, userCommand } from '../../shell.ts';
import { chooseInterpreter } from '../../toolchain.ts';
import { frontEndOf } from '../node/front-end.ts';
import { entrypointFile, type Context, type Recipe, type Runtime, type Workspace } from '../runtime.ts';
import { findDjango, type Django } from './django.ts';
import { MAIN_FILES } from './main-file.ts';
import { chooseManager, MANIFESTS, type Manager } from './manager.ts';
import { packageName } from './pyproject.ts';
import { functionPackage, startApp, startFunction, withoutManager } from './start.ts';
import { declaredPythonVersions } from './version.ts';
import { findWorkspace, type UvWorkspace } from './workspace.ts';

/** The virtual environment, and a folder for the servers that the project does not depend on itself. */
const [PACKAGES, PROGRAMS] = ['.funcflow/python', '.funcflow/programs'];

/** What a start command needs, as a module and the requirement that brings it. */
const SERVERS: [RegExp, string][] = [
  [/\bgunicorn\b/, "gunicorn 'gunicorn>=23,<24'"],
  [/\buvicorn\b/, "uvicorn 'uvicorn>=0.30,<1'"],
  [/funcflow_django/, "whitenoise 'whitenoise>=6,<7'"],
  [/\.funcflow\/serve\.py/, "func_python 'func-python>=0.8,<0.9'"],
];

/** What the function needs from outside its own folder. */
async function workspaceOf({ own, top, needed }: UvWorkspace, manager: Manager): Promise<Workspace | undefined> {
  const outside = (paths: string[]): Folder[] =>
    paths.map((path) => own.folder.folder(path)).filter(({ path }) => !isWithin(own.folder.path, path));
  const [manifests, local] = [outside(manager.manifests), outside(manager.localPaths)];
  if (manifests.length + local.length === 0) return undefined;
  const [folders, files] = [needed.map(({ folder }) => folder), [] as Folder[]];
  for (const place of local) ((await place.has('.')) ? files : folders).push(place);
  const root = Folder.around(own.folder, [...folders, ...[...files, ...manifests].map((file) => file.folder('..'))]);
  const inRoot = (places: Folder[]): string[] => places.map((place) => root.relative(place));
  const from = manager.finding?.from ?? 'pyproject.toml';
  if (top === own)
    return { root, from, folders: inRoot(folders), files: inRoot([...files, ...manifests]), toolFiles: [] };
  return {
    root,
    from: top.folder.pathOf('pyproject.toml'),
    folders: inRoot(folders),
    files: inRoot(files),
    toolFiles: inRoot(manifests),
    lock: {
      format: 'uv',
      path: root.relative(top.folder.folder('uv.lock')),
      members: [packageName(own.project?.name ?? '')],
      development: false,
    },
    facts: { ...top.tool.uv, workspace: undefined },
  };
}

function collectStatic({ manage }: Django): Finding {
  return { value: `python3 ${shellQuote(manage)} collectstatic --noinput`, from: manage };
}

function startExports(): string[] {
  return [
    `PYTHONUNBUFFERED=1 VIRTUAL_ENV=/app/${PACKAGES}`,
    'PYTHONPATH="$PWD:$PWD/src:/app/.funcflow/modules${PYTHONPATH:+:$PYTHONPATH}"',
    `PATH="/app/${PACKAGES}/bin:/app/${PROGRAMS}/bin:$PATH"`,
    // The pod's grace period is what ends a request.
    'GUNICORN_CMD_ARGS="--graceful-timeout=86400 $GUNICORN_CMD_ARGS"',
    'LISTEN_ADDRESS="${LISTEN_ADDRESS:-[::]:$PORT}"',
    // These servers listen on localhost unless they are told otherwise.
    ...['UVICORN_HOST', 'FLASK_RUN_HOST', 'GRADIO_SERVER_NAME'].map((name) => `${name}="\${${name}:-0.0.0.0}"`),
    ...['UVICORN', 'FLASK_RUN', 'GRADIO_SERVER', 'STREAMLIT_SERVER'].map((name) => `${name}_PORT="$PORT"`),
  ];
}

async function recipe(context: Context): Promise<Recipe> {
  const { files, folder, build: wishes } = context;
  const packages = await findWorkspace(folder);
  const { version, images } = chooseInterpreter(context, 'python', await declaredPythonVersions(packages, files));
  const [procfile, django, frontEnd] = [
    await procfileCommand(files),
    await findDjango(files),
    await frontEndOf(context),
  ];
  const knative = procfile ? undefined : functionPackage(files);
  const start = procfile
    ? { finding: withoutManager(procfile) }
    : await (knative ? startFunction(files, knative, context.format) : startApp(files, packages.own, django));
  const manager = await chooseManager(packages, files, !knative);
  const workspace = await workspaceOf(packages, manager);
  const root = workspace?.root ?? folder;

  const home = shellQuote(`/app/${root.relative(folder)}`);
  const servers = SERVERS.filter(([mark]) => mark.test(start.finding?.value ?? '')).map(([, server]) => server);
  const install =
    (manager.install ?? manager.installOwn ?? servers.length > 0) &&
    lines(
      `mkdir -p ${home}; cd ${home}`,
      'make_environment',
      manager.install,
      `add_servers ${servers.join(' ')}`,
      'compile_packages',
    );
  const collect = !wishes.command && django?.collectsStaticFiles ? collectStatic(django) : undefined;
  const script = lines(
    manager.readsSource && install,
    manager.installOwn,
    frontEnd?.script,
    wishes.command && userCommand(wishes.command),
    collect && `[ -n "$DISABLE_COLLECTSTATIC" ] || ${collect.value} || explain_collectstatic`,
  );
  const build = wishes.command ? { value: wishes.command, from: 'build.command' } : (collect ?? frontEnd?.build);
  const manifests = manager.manifests.map((path) => root.relative(folder.folder(path)));
  return {
    detected: { version, manager: manager.finding, build, start: start.finding },
    images: { ...images, node: frontEnd?.image },
    workspace,
    environment: entrypointFile('python.sh'),
    install:
      install && !manager.readsSource
        ? {
            manifests: { paths: manifests, generated: manager.generated ?? {} },
            paths: [PACKAGES, PROGRAMS],
            production: install,
            inPlace: /(^|\/)(pyproject\.toml|pylock\.toml|Pipfile|[^/]*\.(lock|txt))$/,
          }
        : undefined,
    build: script ? { script, output: 'app' } : undefined,
    start: {
      command: start.finding?.value,
      advice: 'add a Procfile, a main.py with an app or a server, or a package "function" with new() or handle()',
      exports: startExports(),
    },
    jobFiles: { 'compile.py': entrypointFile('compile.py') },
    generated: start.generated,
    excluded: /(^|\/)(__pycache__|\.venv)\//,
    probes: knative ? KNATIVE_PROBES : undefined,
    format: start.format,
    drains: knative ? true : undefined,
  };
}

export const python: Runtime = {
  detect: (files) => files.first(...MANIFESTS, ...MAIN_FILES, 'manage.py') ?? functionPackage(files),
  recipe,
};
