// The scripts of one build. They are made of the functions in entrypoints/builder.sh.
import { RUN, STATE } from './builder/commands.ts';
import { parentOf } from '../source/snapshot.ts';
import type { Project } from './project.ts';
import {
  entrypointFile,
  IMAGE_LAYOUT,
  LIBRARIES,
  OUTPUT,
  TOOLS,
  type Build,
  type Install,
} from './runtimes/runtime.ts';
import { lines, shellQuote, shellWords } from './shell.ts';

const PRELUDE = lines(entrypointFile('prelude.sh'), entrypointFile('builder.sh'));

/** What one build has to do, given what the registry and its builder have. */
export interface Work {
  /** Whether the builder's install is missing, or another than this build's. */
  installs: boolean;
  /** Whether it has any. */
  hasInstall: boolean;
  /** Whether the layer of dependencies is wanted. */
  packs: boolean;
  /** The tag of the dependencies that the builder last packed, if a difference may go on top of those. */
  packsOver?: string;
  builds: boolean;
  /** Arguments for the project's script. */
  flags: string[];
}

export interface ScriptInputs {
  project: Project;
  installKey: string;
  tags: { deps?: string };
}

function inApp(paths: string[]): string[] {
  return [...new Set(paths)].map((path) => `app/${path}`);
}

/** The folders of /app that last from one build to the next. */
export function keptFolders({ recipe: { install, build } }: Project): string[] {
  const hasState = install ?? build?.output === 'files-and-libraries';
  return [...(install ? [...install.paths, TOOLS] : []), ...(hasState ? [STATE] : []), ...(build?.cache?.paths ?? [])];
}

function hasTwoTrees(install: Install | undefined): boolean {
  return Boolean(install?.production && install.development);
}

/** The functions that say where a project's files are, and that run its own scripts, each in a shell of its own. */
export function definitions(project: Project): string {
  const { environment, install, images } = project.recipe;
  const installed = shellWords(inApp(install?.paths ?? []));
  const pruned = inApp([TOOLS, ...keptFolders(project)]).map(
    (path) => `-path ${shellQuote(path.replace(/[*?[\\]/g, '\\$&'))} -prune -o`,
  );
  const unlisted = (install?.volatile ?? []).map((name) => `-name ${shellQuote(name)} -o`);
  const define = (name: string, script: string | undefined): string =>
    `${name}() (\nexec 7>&-\ncd /app\n${lines(script && environment, script)}\n)`;
  return lines(
    PRELUDE,
    `runs_on_other_image=${images.build === images.run ? '' : 1}`,
    `each_installed() { for one in ${installed}; do "$1" "$one"; done; }`,
    `find_installed() { find ${installed || '/dev/null'} ${unlisted.join(' ')} \\( "$@" \\); }`,
    `find_project() { find app ${pruned.join(' ')} "$@"; }`,
    define('install_production', install?.production),
    define('install_development', install?.development),
  );
}

function installing({ project, installKey, tags }: ScriptInputs, install: Install, work: Work): string {
  const inPlace = install.inPlace && work.hasInstall;
  const production = lines(
    work.packsOver && `snapshot >${RUN}/before`,
    'install_production',
    work.packs ? `pack_dependencies ${tags.deps} ${work.packsOver ?? ''}` : 'rm -f $state/shipped',
  );
  const swapped = lines('each_installed swap_folder', production, 'each_installed swap_folder');
  const steps =
    inPlace && hasTwoTrees(install)
      ? lines(work.packs && swapped, 'install_development')
      : lines(!inPlace && 'forget_install; rm -rf $state/production', production, 'install_development');
  return lines(
    'place_manifests',
    steps,
    `echo ${installKey} >$state/installed`,
    project.recipe.build && 'rm -f /work/stamps/tree; clear_project',
  );
}

function packing({ project, tags }: ScriptInputs, { output }: Build, work: Work): string {
  if (output === 'image') return `ln -s ${IMAGE_LAYOUT} ${RUN}/image`;
  if (output !== 'app')
    return lines(
      output === 'files-and-libraries' && `pack_libraries ${tags.deps} ${work.packsOver ?? ''}`,
      'pack_output',
    );
  const unshipped = inApp(
    [...project.source.files.keys()].filter((path) => project.includes(path) && !project.ships(path)),
  );
  return lines(
    unshipped.length > 0 && `rm -f ${shellWords(unshipped)}`,
    unshipped.length > 0 && `rmdir -p ${shellWords([...new Set(unshipped.map(parentOf))])} 2>/dev/null || true`,
    `pack_project ${project.recipe.install?.production ? 'with-install' : ''}`,
  );
}

function building(inputs: ScriptInputs, build: Build, work: Work): string {
  const { folder, recipe } = inputs.project;
  const home = shellQuote(`/app/${folder}`);
  return lines(
    recipe.install && '[ -e /work/stamps/tree ] || snapshot >/work/stamps/tree',
    'update_source',
    'cp -RP /work/source/. /app',
    `mkdir -p ${OUTPUT} ${LIBRARIES} ${home}`,
    `(\nexec 7>&-\ncd ${home}\nset -- ${shellWords(work.flags)}\n${lines(recipe.environment, build.script)}\n)`,
    packing(inputs, build, work),
  );
}

/** Runs while the release goes on, and leaves the builder as a build from nothing would find its install. */
function tidying({ recipe: { install } }: Project, work: Work): string {
  const setsApart = hasTwoTrees(install) && install?.inPlace && work.packs && !work.hasInstall;
  return lines(
    `rm -rf /work/image /work/libraries ${RUN}/changed`,
    'clear_project',
    install && work.builds && 'restore_install',
    setsApart && `mkdir $state/production; tar -xzf ${RUN}/deps -C $state/production app`,
  );
}

export function jobScripts(inputs: ScriptInputs, work: Work): Record<string, string> {
  const { project } = inputs;
  const { install, build } = project.recipe;
  const withDefinitions = (...script: (string | false | undefined)[]): string =>
    lines('. /work/job/definitions.sh', ...script);
  const kept = shellWords(inApp(keptFolders(project)));
  return {
    'definitions.sh': definitions(project),
    'build.sh': withDefinitions(
      install && work.installs && installing(inputs, install, work),
      build && work.builds ? building(inputs, build, work) : 'update_source',
    ),
    'tidy.sh': withDefinitions(tidying(project, work)),
    'cache.sh': withDefinitions(
      `mkdir -p ${kept}; printf '%s\\0' ${kept} | sed -z 's|/[^/]*$||' | with_folders >${RUN}/cache.list`,
      // The next builder runs as this one does, and must be able to change it.
      `pack cache / --owner=$(id -u) --no-recursion --null -T ${RUN}/cache.list --recursion ${kept}`,
    ),
  };
}
