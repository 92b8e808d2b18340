import type { Finding } from '../../../../crds/source.ts';
import { KNATIVE_PROBES } from '../../../support/probes.ts';
import { lines } from '../../shell.ts';
import { chooseInterpreter, chooseToolchain } from '../../toolchain.ts';
import { entrypointFile, type Context, type Recipe, type Runtime } from '../runtime.ts';
import { BUILT_SITE, collectSite, siteServer, type Site } from '../static/site.ts';
import { assemble, binFolders } from './assembly.ts';
import { buildCommand, buildSteps, installHooks, librariesToBuild } from './build-steps.ts';
import { findFramework, type Framework } from './frameworks.ts';
import { YARN_SETTINGS } from './install-commands.ts';
import { HANDLER_RUNTIME, MAIN_FILES } from './main-file.ts';
import { chooseManager, managersIn, otherTool, type Manager } from './manager.ts';
import { allDependencies, runTimeDependencies } from './package-json.ts';
import { needsDevelopmentPackages } from './scripts.ts';
import { selectFiles } from './selection.ts';
import { startCommand, startExports } from './start.ts';
import { declaredNodeVersions } from './version.ts';
import { findPackages, installedPackages, type Packages } from './workspace.ts';

type Kind = 'node' | 'typescript' | 'static';

const HANDLER_RUNTIME_VERSION = '3.0.2';

/** The packages that bring the managers which some commands call. Every image of Node has npm. */
function toolsFor(commands: string, manager: Manager): string[] {
  return managersIn(commands).flatMap((name) =>
    name === manager.name ? (manager.tool ?? []) : name === 'npm' ? [] : otherTool(name),
  );
}

function adviceFor({ own, top, members }: Packages): string {
  const apps = members.filter(({ scripts }) => scripts.start ?? scripts.dev).map(({ folder }) => folder.path);
  return top === own && apps.length > 0
    ? `this is the top of a workspace, so set source.git.path to one of ${apps.slice(0, 10).join(', ')}`
    : 'add a start script to package.json, or an index.js that listens on PORT, or set build.runtime to static for a site';
}

/** A project has a start command or a site, or else nothing to run. */
async function chooseCommands(
  { files, build: { command } }: Context,
  kind: Kind,
  packages: Packages,
  manager: Manager,
  framework: Framework | undefined,
): Promise<{ build?: Finding; start?: Finding; site?: Site }> {
  const { own } = packages;
  const usesBun = manager.name === 'bun';
  const runsTypeScript = (usesBun && !own.main?.endsWith('.js')) || /\.[cm]?tsx?\b/.test(own.scripts.start ?? '');
  const wishes = { command, compile: kind === 'typescript' && !runsTypeScript };
  const build = buildCommand(packages, manager, { ...wishes, framework });
  if (kind === 'static') return { build, site: framework?.site ?? BUILT_SITE };

  const start = await startCommand({ pkg: own, files, compiles: Boolean(build), usesBun }, framework);
  if (!start) return { build, site: framework?.site };
  // A server may have a site's tools for its tests or its manual, so only a script of its own builds with them.
  return { start, build: framework?.site ? buildCommand(packages, manager, wishes) : build };
}

export async function nodeRecipe(context: Context, kind: Kind): Promise<Recipe> {
  const { files, folder } = context;
  const packages = await findPackages(folder);
  const { own } = packages;
  const installed = installedPackages(packages);
  const declared = await declaredNodeVersions(packages);
  const framework = await findFramework(own, files);
  const interpreter = chooseInterpreter(context, 'node', declared);
  const manager = await chooseManager(packages, interpreter.version.value);

  const { build, start, site } = await chooseCommands(context, kind, packages, manager, framework);

  const command = start?.value ?? '';
  const isHandler = command.includes(HANDLER_RUNTIME);
  const keepsAll = Boolean(framework?.needsDevelopment) || needsDevelopmentPackages(command, installed);
  const needsNone = site ?? (framework?.selfContained && command === framework.start);
  const builds = Boolean(build) || librariesToBuild(packages).length > 0 || installHooks(packages, manager).length > 0;
  const selection = await selectFiles(packages, manager, builds || keepsAll);
  const scripts = [build?.value, ...installed.flatMap((pkg) => Object.values(pkg.scripts))].join('\n');
  const { environment, install, script } = await assemble({
    packages,
    manager,
    selection,
    steps: buildSteps(selection.root, packages, manager, build, framework),
    ships: needsNone ? 'none' : keepsAll ? 'all' : 'production',
    buildTools: toolsFor(`${manager.name}\n${builds ? scripts : ''}`, manager),
    startTools: [
      ...toolsFor(command, manager),
      ...(isHandler && !(HANDLER_RUNTIME in runTimeDependencies(own))
        ? [`${HANDLER_RUNTIME}@${HANDLER_RUNTIME_VERSION}`]
        : []),
    ],
  });
  const installs = installed.some((pkg) => Object.keys(allDependencies(pkg)).length > 0);
  const common = {
    workspace: selection.workspace,
    environment,
    install,
    jobFiles: script?.includes('resident_tsc') ? { 'tsc.cjs': entrypointFile('tsc.cjs') } : undefined,
    excluded: installs ? /(^|\/)node_modules\/|(^|\/)\.pnp\.(c?js|loader\.mjs)$/ : undefined,
  };
  const findings = { manager: installs || builds ? manager.finding : undefined, build };

  if (site) {
    const { version, images } = chooseToolchain(context, 'node', declared);
    const server = siteServer(site, framework?.site ? framework.from : 'build.runtime');
    return {
      ...common,
      detected: { version, ...findings, start: server.finding },
      images: { build: images.build, run: context.images.web },
      build: { script: lines(script, collectSite(site)), output: 'files' },
      start: server.start,
    };
  }
  return {
    ...common,
    detected: { version: interpreter.version, ...findings, start },
    images: interpreter.images,
    build: script ? { script, output: 'app' } : undefined,
    start: {
      command: start?.value,
      advice: adviceFor(packages),
      exports: [
        ...startExports(own, binFolders(selection, packages), framework),
        ...(managersIn(command).includes('yarn') ? [YARN_SETTINGS] : []),
      ],
    },
    generated: { '.funcflow/drain.cjs': entrypointFile('drain.cjs') },
    unshipped: /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|\.yarn\/cache\/.*)$/,
    drains: !/\bbun\b/.test(command),
    probes: isHandler ? KNATIVE_PROBES : undefined,
  };
}

export const node: Runtime = {
  detect: (files) => files.first('package.json', ...MAIN_FILES),
  recipe: (context) => nodeRecipe(context, 'node'),
};

export const typescript: Runtime = {
  detect: (files) => (files.has('package.json') ? files.first('tsconfig.json') : undefined),
  recipe: (context) => nodeRecipe(context, 'typescript'),
};
