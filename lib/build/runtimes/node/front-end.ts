import type { Finding } from '../../../../crds/source.ts';
import { lines, shellQuote } from '../../shell.ts';
import { chooseToolchain } from '../../toolchain.ts';
import { NODE_HOME, type Context } from '../runtime.ts';
import { buildScriptName } from './build-steps.ts';
import { environmentOf, fetchTools, installCommands } from './install-commands.ts';
import { chooseManager } from './manager.ts';
import { readPackage } from './package-json.ts';
import { declaredNodeVersions } from './version.ts';

const MANAGER = '/work/job/node-manager';

export interface FrontEnd {
  /** Runs in the function's folder, and leaves only what it built. */
  script: string;
  image: string;
  build: Finding;
}

/** The build of browser code that a project in another language declares in a package.json. `build.command` replaces it. */
export async function frontEndOf({ files, folder, build, images }: Context): Promise<FrontEnd | undefined> {
  if (!files.has('package.json') || build.command) return undefined;
  const own = await readPackage(folder);
  const name = buildScriptName(own);
  if (!name) return undefined;
  const packages = { own, top: own, pnpmSettings: {}, members: [], needed: [] };
  // build.version speaks of the other language.
  const toolchain = chooseToolchain({ build: {}, images }, 'node', await declaredNodeVersions(packages));
  const manager = await chooseManager(packages, toolchain.version.value);
  const command = `${manager.name} run ${name}`;
  const script = lines(
    '(',
    `export PATH=${shellQuote(`${MANAGER}/node_modules/.bin:${NODE_HOME}/bin`)}:"$PATH"`,
    environmentOf(manager),
    fetchTools(MANAGER, manager.tool ? [manager.tool] : []),
    installCommands(manager, packages).all,
    command,
    `rm -rf node_modules .npmrc .yarnrc .yarnrc.yml${manager.lockFile ? '' : ' package-lock.json'}`,
    ')',
  );
  return {
    script,
    image: toolchain.images.build,
    build: { value: command, from: `the ${name} script in package.json` },
  };
}
