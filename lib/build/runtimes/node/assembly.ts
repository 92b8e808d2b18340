// Puts the install and the build of a Node project together.
import { lines, shellQuote } from '../../shell.ts';
import { TOOLS, type Install, type Recipe } from '../runtime.ts';
import { inApp, installHooks, runScript } from './build-steps.ts';
import { environmentOf, fetchTools, installCommands } from './install-commands.ts';
import type { Manager } from './manager.ts';
import { allDependencies, HOOKS_BEFORE_INSTALL, hooksOf, runTimeDependencies, type Package } from './package-json.ts';
import type { Selection } from './selection.ts';
import { installedPackages, type Packages } from './workspace.ts';

/** For programs that the start command needs and the project does not depend on. */
const SHIPPED_TOOLS = '.funcflow/programs';

export interface Needs {
  packages: Packages;
  manager: Manager;
  selection: Selection;
  /** The build commands, which run in the function's folder. */
  steps: string;
  /** Which dependencies are in the image. */
  ships: 'none' | 'production' | 'all';
  /** Packages with programs, for the build and for the start command. */
  buildTools: string[];
  startTools: string[];
}

export function binFolders({ root }: Selection, { own, top }: Packages): string[] {
  const bins = [...new Set([own, top])].map((pkg) => inApp(root, pkg, 'node_modules/.bin'));
  return [...bins, `/app/${SHIPPED_TOOLS}/node_modules/.bin`];
}

/** Prisma's client is made from the project's schema as it is installed, unless a script of the build makes it. */
function generatesOnInstall({ dependencies, scripts }: Package): boolean {
  const inBuild = ['postinstall', 'prebuild', 'build'].some((name) => scripts[name]?.includes('prisma generate'));
  return '@prisma/client' in dependencies && !inBuild;
}

async function installReadsSource({ packages, selection }: Needs): Promise<boolean> {
  for (const pkg of installedPackages(packages))
    if (hooksOf(pkg, HOOKS_BEFORE_INSTALL).length > 0 || (await pkg.folder.has('binding.gyp'))) return true;
  if (installedPackages(packages).some(generatesOnInstall)) return true;
  const copiesMembers = /"inject(ed|WorkspacePackages)":"?true/.test(
    JSON.stringify([packages.pnpmSettings, packages.own.raw.dependenciesMeta]),
  );
  const hasMemberPrograms = packages.needed.some(({ raw }) => raw.bin);
  return selection.hasLocalDependencies || copiesMembers || hasMemberPrograms;
}

function countOf(installed: Package[], list: (pkg: Package) => object): number {
  return installed.reduce((sum, pkg) => sum + Object.keys(list(pkg)).length, 0);
}

/** Without its scripts, and the version of a package that no other depends on, it changes only when the install would. */
function installManifests({ packages, selection }: Needs): Install['manifests'] {
  const { own, top, members } = packages;
  const generated = [top, ...members].map((pkg) => [
    inApp(selection.root, pkg, 'package.json').slice('/app/'.length),
    JSON.stringify({ ...pkg.raw, scripts: undefined, ...(pkg === own && pkg === top && { version: undefined }) }),
  ]);
  return { paths: selection.managerFiles, generated: Object.fromEntries(generated) as Record<string, string> };
}

export async function assemble(needs: Needs): Promise<Pick<Recipe, 'environment' | 'install'> & { script?: string }> {
  const { packages, manager, selection, steps, buildTools, startTools } = needs;
  const { root } = selection;
  const installed = installedPackages(packages);
  const commands = installCommands(manager, packages);
  const ships = needs.ships === 'production' && !commands.production ? 'all' : needs.ships;
  const path = [...binFolders(selection, packages), `/app/${TOOLS}/node_modules/.bin`].join(':');
  const environment = lines(environmentOf(manager), `export PATH=${shellQuote(path)}:"$PATH"`);
  const atTop = (...script: (string | false | undefined)[]): string =>
    `(\ncd ${shellQuote(inApp(root, packages.top))}\n${lines(...script)}\n)`;
  const tools = fetchTools(
    `/app/${TOOLS}`,
    buildTools.filter((tool) => !startTools.includes(tool)),
  );
  const programs = fetchTools(`/app/${SHIPPED_TOOLS}`, startTools);

  if (await installReadsSource(needs)) {
    const before = packages.own.scripts['heroku-prebuild'] && runScript(root, manager, packages.own, 'heroku-prebuild');
    const prune = ships === 'production' && commands.prune;
    return { environment, script: lines(atTop(programs, tools, before, commands.all), steps, prune && atTop(prune)) };
  }

  const script = lines(
    ...installHooks(packages, manager).map(([pkg, name]) => runScript(root, manager, pkg, name)),
    steps,
  );
  const [hasAny, hasProduction] = [
    countOf(installed, allDependencies) > 0,
    countOf(installed, runTimeDependencies) > 0,
  ];
  const shipped =
    ships === 'all' ? hasAny && commands.all : ships === 'production' && hasProduction && commands.production;
  const isComplete =
    shipped && (ships === 'all' || (countOf(installed, (pkg) => pkg.devDependencies) === 0 && manager.name !== 'pnpm'));
  const rest = !isComplete && (hasAny || manager.name === 'yarn') && (shipped ? commands.addDevelopment : commands.all);
  if (!shipped && !programs && !script) return {};
  const folders = installed.map((pkg) => inApp(root, pkg, 'node_modules').slice('/app/'.length));
  const install: Install = {
    manifests: installManifests(needs),
    paths: [...folders, ...(programs ? [SHIPPED_TOOLS] : [])],
    production: shipped || programs ? atTop(programs, shipped && tools, shipped) : undefined,
    development: script && (rest || !shipped) ? atTop(':', !shipped && tools, rest) : undefined,
    inPlace: commands.inPlace ? /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml)$/ : undefined,
    // These record the time and the order of installs.
    volatile: ['.modules.yaml', '.pnpm-workspace-state*'],
  };
  return { environment, install, script: script || undefined };
}
