import type { Finding } from '../../../../crds/source.ts';
import type { Folder } from '../../files.ts';
import { lines, shellQuote, userCommand } from '../../shell.ts';
import { entrypointFile } from '../runtime.ts';
import type { Framework } from './frameworks.ts';
import type { Manager } from './manager.ts';
import { allDependencies, HOOKS_AFTER_INSTALL, hooksOf, type Package } from './package-json.ts';
import { scriptVariables } from './scripts.ts';
import { installedPackages, type Packages } from './workspace.ts';

export function inApp(root: Folder, { folder }: Package, path = ''): string {
  return ['/app', root.relative(folder), path].filter(Boolean).join('/');
}

export function runScript(root: Folder, manager: Manager, pkg: Package, name: string): string {
  return `(cd ${shellQuote(inApp(root, pkg))}\n${directly(manager, pkg, name) ?? `${manager.name} run ${name}`})`;
}

/** npm takes longer to start than these scripts to run, so they get its variables without it. */
function directly(manager: Manager, pkg: Package, name: string): string | undefined {
  const { scripts } = pkg;
  const script = scripts[name]?.trim() ?? '';
  const isAlone = !scripts[`pre${name}`] && !scripts[`post${name}`];
  if (
    manager.name !== 'npm' ||
    manager.tool ||
    manager.hasSettings ||
    !isAlone ||
    !/^(tsc|node [\w./-]+)$/.test(script)
  )
    return undefined;
  return lines(
    `if [ -e "$HOME/.npmrc" ]; then npm run ${name}; exit; fi`,
    `echo ${shellQuote(`> ${script}`)}`,
    `export ${scriptVariables(pkg, name).join(' ')} npm_lifecycle_script=${shellQuote(script)} npm_command=run`,
    'export INIT_CWD="$PWD" NODE="$node_home/bin/node" npm_node_execpath="$node_home/bin/node" PATH="$PWD/node_modules/.bin:$PATH"',
    'export npm_execpath="$node_home/lib/node_modules/npm/bin/npm-cli.js" npm_config_user_agent=npm',
    script === 'tsc' ? RESIDENT_TSC : script,
  );
}

const RESIDENT_TSC = lines(entrypointFile('tsc.sh'), 'resident_tsc');

function ownBuild({ own }: Packages, manager: Manager, { value, from }: Finding): string {
  const name = buildScriptName(own);
  const direct = name && from !== 'build.command' && directly(manager, own, name);
  if (direct) return `(\n${direct}\n)`;
  return from === 'tsconfig.json' ? RESIDENT_TSC : userCommand(value);
}

/** As on Heroku, `heroku-postbuild` runs in place of `build`. */
export function buildScriptName({ scripts }: Package): string | undefined {
  return ['heroku-postbuild', 'gcp-build', 'build'].find((name) => scripts[name]);
}

export interface BuildWishes {
  command?: string;
  framework?: Framework;
  /** True for TypeScript that does not run as it is. */
  compile: boolean;
}

/** The function's own build command. */
export function buildCommand(
  { own, top }: Packages,
  manager: Manager,
  { command, framework, compile }: BuildWishes,
): Finding | undefined {
  if (command) return { value: command, from: 'build.command' };
  const name = buildScriptName(own);
  if (name) return { value: `${manager.name} run ${name}`, from: `the ${name} script in package.json` };
  if (framework?.build) return { value: framework.build, from: framework.from };
  const hasCompiler = [own, top].some((pkg) => 'typescript' in allDependencies(pkg));
  return compile && hasCompiler ? { value: 'tsc', from: 'tsconfig.json' } : undefined;
}

/** The members that are built before the function. A function at the top of its workspace builds them itself. */
export function librariesToBuild({ own, top, needed }: Packages): Package[] {
  return top === own ? [] : needed.filter(({ scripts }) => scripts.build);
}

/** The packages' own install scripts. The install leaves them out, as they read the source. */
export function installHooks(packages: Packages, manager: Manager): [Package, string][] {
  const names = HOOKS_AFTER_INSTALL.filter(
    (name) => name !== 'prepare' || manager.name !== 'yarn' || manager.major === 1,
  );
  return installedPackages(packages).flatMap((pkg) =>
    hooksOf(pkg, names).map((name): [Package, string] => [pkg, name]),
  );
}

export function buildSteps(
  root: Folder,
  packages: Packages,
  manager: Manager,
  command: Finding | undefined,
  framework?: Framework,
): string {
  return lines(
    ...librariesToBuild(packages).map((pkg) => runScript(root, manager, pkg, 'build')),
    // Create React App, in a folder that the script builds, would take each warning for an error.
    /\bcd |--(prefix|cwd)\b/.test(packages.own.scripts[buildScriptName(packages.own) ?? ''] ?? '') &&
      manager.name !== 'pnpm' &&
      'unset CI',
    command && lines(framework?.prepare, ownBuild(packages, manager, command), framework?.tidy),
  );
}
