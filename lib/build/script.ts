import { posix } from 'node:path';
import { parentOf } from '../source/snapshot.ts';
import type { Project } from './project.ts';
import { entrypointFile, IMAGE_ARCHIVE, LIBRARIES, OUTPUT, TOOLS, type Build } from './runtimes/runtime.ts';
import { lines, shellQuote, shellWords } from './shell.ts';

export type LayerName = 'deps' | 'cache' | 'app';

export const PRELUDE = entrypointFile('prelude.sh');

const WITH_SYSTEM_LIBRARIES = '-C /work/system --null -T /work/system.list';

/** True when making these layers starts with the install, and so on the builder's own image. */
export function installs({ recipe: { install } }: Project, layers: LayerName[]): boolean {
  return Boolean(install) && (layers.includes('cache') || (layers.includes('deps') && Boolean(install?.production)));
}

function ancestorsOf(path: string): string[] {
  const parent = parentOf(path);
  return parent ? [...ancestorsOf(parent), parent] : [];
}

function inApp(paths: string[]): string[] {
  return paths.map((path) => `app/${path}`);
}

/** Packs folders of /app, with those above them so that the app's user owns these too. */
function packFolders(layer: LayerName, paths: string[], more = ''): string {
  const folders = inApp([...new Set(paths)]);
  const above = [...new Set(folders.flatMap(ancestorsOf))];
  return lines(
    `(cd /; mkdir -p ${shellWords(folders)})`,
    `pack ${layer} / --no-recursion ${shellWords(above)} --recursion ${shellWords(folders)} ${more}`,
  );
}

/** Finds the libraries that the image to run on may lack. One that also builds lacks none. */
function systemLibraries({ recipe: { images } }: Project, paths: string[]): string {
  return `copy_system_libraries ${images.build === images.run ? '/dev/null' : shellWords(paths)}`;
}

/** The folders that a later build starts with. */
function cachedFolders({ recipe: { install, build } }: Project): string[] {
  return [...(install ? [...install.paths, TOOLS] : []), ...(build?.cache?.paths ?? [])];
}

/** The start of a `find` in /app that passes over some folders. */
function findApartFrom(folders: string[]): string {
  const patterns = inApp([...new Set(folders)]).map((path) => path.replace(/[*?[\\]/g, '\\$&'));
  return `find app ${patterns.map((pattern) => `-path ${shellQuote(pattern)} -prune -o`).join(' ')}`;
}

/** Leaves /app as a build that starts on the cache finds it, and then adds the source. */
function replaceManifests(project: Project): string {
  const find = findApartFrom(cachedFolders(project));
  return lines(
    'cd /',
    `${find} ! -type d -print0 | xargs -0r rm`,
    `${find} -type d ! -path app -print0 | sort -rz | xargs -0r rmdir --ignore-fail-on-non-empty`,
    'cp -R /work/source/. /app',
  );
}

/** /app without the install, which has its own layer, but with what the build wrote there, as Prisma's generator does. */
function packInPlace(project: Project): string {
  const { install } = project.recipe;
  const installed = inApp(install?.paths ?? []);
  const unshipped = [...project.source.files.keys()].filter((path) => project.includes(path) && !project.ships(path));
  return lines(
    'cd /',
    unshipped.length > 0 && `rm -f ${shellWords(inApp(unshipped))}`,
    unshipped.length > 0 && `rmdir -p ${shellWords([...new Set(inApp(unshipped).map(parentOf))])} 2>/dev/null || true`,
    `${findApartFrom([TOOLS, ...cachedFolders(project)])} -print0 >/work/app.list`,
    installed.length > 0 &&
      install?.production &&
      `find ${shellWords(installed)} -name .cache -prune -o -cnewer /work/before-build -print0 >>/work/app.list`,
    'sort -z -o /work/app.list /work/app.list',
    systemLibraries(project, ['/app']),
    `pack app / --no-recursion --null -T /work/app.list ${WITH_SYSTEM_LIBRARIES}`,
  );
}

function packOutput(project: Project, { output }: Build, layers: LayerName[]): string {
  if (output === 'image') return `mv ${IMAGE_ARCHIVE} /work/out/app`;
  if (output === 'app') return packInPlace(project);
  return lines(
    output === 'files-and-libraries' && layers.includes('deps') && `pack deps ${posix.dirname(LIBRARIES)} app`,
    systemLibraries(project, [OUTPUT]),
    `pack app ${posix.dirname(OUTPUT)} app ${WITH_SYSTEM_LIBRARIES}`,
  );
}

/** The script that makes the given layers. Each part runs in a shell of its own. */
export function buildScript(project: Project, layers: LayerName[]): string {
  const { environment, install, build } = project.recipe;
  const run = (folder: string, script: string | undefined): string | undefined =>
    script && `(\nmkdir -p ${shellQuote(folder)}\ncd ${shellQuote(folder)}\n${lines(environment, script)}\n)`;
  const packCache = layers.includes('cache') && packFolders('cache', cachedFolders(project));
  const installing = install && installs(project, layers);
  return lines(
    PRELUDE,
    installing && run('/app', install.production),
    installing &&
      install.production &&
      layers.includes('deps') &&
      lines(systemLibraries(project, ['/app']), packFolders('deps', install.paths, WITH_SYSTEM_LIBRARIES)),
    installing && build && run('/app', install.development),
    !build?.cache && packCache,
    build &&
      layers.includes('app') &&
      lines(
        installing && replaceManifests(project),
        `mkdir -p ${OUTPUT} ${LIBRARIES}`,
        // File times move in ticks of a few milliseconds.
        install && 'touch /work/before-build; sleep 0.01',
        run(`/app/${project.folder}`, build.script),
        packOutput(project, build, layers),
        build.cache && packCache,
      ),
  );
}
