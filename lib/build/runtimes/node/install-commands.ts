// How each package manager is called.
import { lines, shellQuote, shellWords } from '../../shell.ts';
import { entrypointFile } from '../runtime.ts';
import type { Manager } from './manager.ts';
import { installedPackages, type Packages } from './workspace.ts';

export interface InstallCommands {
  /** Installs everything, as locked. */
  all: string;
  /** Missing for a manager that cannot leave out what only the build needs. */
  production?: string;
  /** Follows `production`. */
  addDevelopment: string;
  /** Follows `all` and the build. */
  prune?: string;
  /** True if these can bring an earlier install up to date. */
  inPlace?: boolean;
}

export const YARN_SETTINGS = 'SKIP_YARN_COREPACK_CHECK=1 YARN_NODE_LINKER=node-modules YARN_ENABLE_TELEMETRY=0';

/** The managers' settings for a build. Newer Yarn reads only its own proxy variables. */
export const MANAGER_ENVIRONMENT = `export DO_NOT_TRACK=1 NEXT_TELEMETRY_DISABLED=1 NUXT_TELEMETRY_DISABLED=1 ASTRO_TELEMETRY_DISABLED=1 NG_CLI_ANALYTICS=false
export ${YARN_SETTINGS}
node_home=$(dirname "$(dirname "$(command -v node)")")
[ ! -e "$node_home/include/node/node.h" ] || export npm_package_config_node_gyp_nodedir="$node_home" npm_config_nodedir="$node_home"`;

export function environmentOf({ name, major }: Manager): string {
  const proxy =
    'export YARN_HTTP_PROXY="${YARN_HTTP_PROXY-$HTTP_PROXY}" YARN_HTTPS_PROXY="${YARN_HTTPS_PROXY-$HTTPS_PROXY}"';
  const pnpm = [
    'store_dir=/work/pnpm',
    'verify_deps_before_run=false',
    'manage_package_manager_versions=false',
    'modules_cache_max_age=0',
  ];
  return lines(
    MANAGER_ENVIRONMENT,
    name === 'npm' && entrypointFile('npm.sh'),
    name === 'yarn' && major > 1 && proxy,
    name === 'pnpm' && `export ${pnpm.map((setting) => `${major > 10 ? 'pnpm' : 'npm'}_config_${setting}`).join(' ')}`,
  );
}

/** The members to install, as folders below the top. None stands for all. */
function chosenFolders(packages: Packages): string[] {
  const { top, own } = packages;
  return top === own
    ? []
    : installedPackages(packages)
        .slice(1)
        .map(({ folder }) => top.folder.relative(folder));
}

function npmCommands({ lockFile }: Manager, packages: Packages): InstallCommands {
  const folders = chosenFolders(packages).map((folder) => ` --workspace=${shellQuote(`./${folder}`)}`);
  const scope = folders.length > 0 ? `${folders.join('')} --include-workspace-root` : '';
  const install = lockFile ? 'npm_as_locked' : 'npm install';
  return {
    all: `${install} --include=dev${scope}`,
    production: `${install} --omit=dev${scope}`,
    addDevelopment: `${install} --include=dev${scope}`,
    prune: `npm prune --omit=dev --ignore-scripts${scope}`,
    inPlace: Boolean(lockFile),
  };
}

function pnpmCommands({ lockFile, major, isDeclared }: Manager, packages: Packages): InstallCommands {
  const folders = chosenFolders(packages);
  const scope = (folders.length > 0 ? ['', ...folders] : []).map(
    (folder) => `--filter=${folder ? `./${folder}` : '.'}`,
  );
  // pnpm 9 writes the same lock file and builds native modules, which pnpm 10 does only for those that a project lists.
  const listsBuilds = /BuiltDependencies|allowBuilds/.test(
    JSON.stringify([packages.top.raw.pnpm, packages.pnpmSettings]),
  );
  const builds = major === 10 && !isDeclared && !listsBuilds ? ['--config.dangerously-allow-all-builds=true'] : [];
  const install = `pnpm install ${shellWords([lockFile ? '--frozen-lockfile' : '--no-frozen-lockfile', ...builds, ...scope])}`;
  const production = `${install} --prod`;
  const all = `${install} --prod=false`;
  // Pruning does not know of workspaces.
  const prune = packages.members.length > 0 ? undefined : 'pnpm prune --prod --ignore-scripts';
  return { all, production, addDevelopment: all, prune, inPlace: Boolean(lockFile) };
}

function yarnCommands({ lockFile, major }: Manager, packages: Packages): InstallCommands {
  if (major === 1) {
    const install = `yarn install --non-interactive --ignore-engines${lockFile ? ' --frozen-lockfile' : ''}`;
    const [all, production] = [`${install} --production=false`, `${install} --production`];
    return { all, production, addDevelopment: all, prune: `${production} --ignore-scripts` };
  }
  const all = `yarn install --${lockFile ? '' : 'no-'}immutable`;
  // Before Yarn 4, focusing takes a plugin. It never checks the lock file, so a whole install comes first.
  if (major < 4) return { all, addDevelopment: all };
  const names = installedPackages(packages).flatMap(({ name }) => name ?? []);
  const prune = `yarn workspaces focus --production ${packages.top === packages.own ? '--all' : shellWords(names)}`;
  return { all, production: `${all} --mode=skip-build\n${prune}`, addDevelopment: all, prune };
}

function bunCommands({ lockFile }: Manager, packages: Packages): InstallCommands {
  const folders = chosenFolders(packages);
  const scope = (folders.length > 0 ? ['', ...folders] : []).map((folder) => `--filter=./${folder}`);
  const all = `bun install ${shellWords([...(lockFile ? ['--frozen-lockfile'] : []), ...scope])}`;
  return { all, production: `${all} --omit=dev`, addDevelopment: all };
}

export function installCommands(manager: Manager, packages: Packages): InstallCommands {
  return { npm: npmCommands, pnpm: pnpmCommands, yarn: yarnCommands, bun: bunCommands }[manager.name](
    manager,
    packages,
  );
}

/** Gets programs from the npm registry into a folder, through the project's own registry if it names one. */
export function fetchTools(folder: string, tools: string[]): string | undefined {
  if (tools.length === 0) return undefined;
  const install = `npm install --prefix=${folder} --no-save --no-package-lock --loglevel=error`;
  return `[ -d ${folder}/node_modules ] || ${install} $([ ! -e .npmrc ] || echo --globalconfig="$PWD/.npmrc") ${shellWords(tools)}`;
}
