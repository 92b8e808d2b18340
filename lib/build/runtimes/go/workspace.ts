import { posix } from 'node:path';
import semver from 'semver';
import { isWithin, parentOf } from '../../../source/snapshot.ts';
import { Folder } from '../../files.ts';
import type { Context, Workspace } from '../runtime.ts';
import { followImports } from './imports.ts';
import type { Choice } from './launch.ts';
import { moduleOf, type Module, type Modules } from './modules.ts';
import { compiledFiles, openedFiles, type Opened } from './needs.ts';
import { isGoSource, type Sources } from './sources.ts';

function newer(a: string, b: string): string {
  return semver.valid(a) && semver.valid(b) && semver.gt(b, a) ? b : a;
}

/**
 * What the module files say about the code that is built. Go takes the highest version that any member requires.
 * They do not say which dependency needs which, so every requirement of a needed module counts once any is imported.
 */
function factsOf({ top, main }: Modules, needed: Module[], external: boolean): unknown {
  const versions = new Map(external ? needed.flatMap(({ file }) => [...file.require]) : []);
  for (const { file } of [...needed, ...main])
    for (const [name, version] of file.require)
      if (versions.has(name)) versions.set(name, newer(versions.get(name) ?? '', version));
  const declaring = [top, ...main].map(({ file }) => file);
  return {
    toolchain: [top.file.go, top.file.toolchain],
    modules: needed.map(({ name, file }) => [name, file.go]),
    versions: [...versions].sort(),
    replaced: declaring.flatMap(({ replace }) => replace.filter(({ module }) => versions.has(module))),
    settings: declaring.flatMap(({ settings }) =>
      settings.filter(([verb, name = '']) => verb === 'godebug' || versions.has(name)),
    ),
  };
}

/** A command can build any package of the folder. */
function startsOf({ files, folder, build }: Context, { programs, entryPoint }: Choice): Folder[] {
  const paths = build.command
    ? files.paths.filter((path) => isGoSource(posix.basename(path)) && !isWithin('vendor', path)).map(parentOf)
    : programs.map(({ main }) => (entryPoint ? '' : main));
  return [...new Set(paths)].map((path) => folder.folder(path));
}

/** What a function takes from outside its folder, if anything. */
export async function workspaceOf(
  context: Context,
  sources: Sources,
  modules: Modules,
  choice: Choice,
): Promise<{ workspace?: Workspace; opened: Opened[] }> {
  const own = context.folder;
  const { top, vendored } = modules;
  const all = [...modules.main, ...modules.replaced];
  const places = [top, ...all].map(({ folder }) => folder);
  if (places.every(({ path }) => isWithin(own.path, path))) return { opened: [] };

  const imports = await followImports(sources, all, startsOf(context, choice));
  const external = imports.external || !imports.complete || choice.entryPoint?.format === 'cloudevent';
  const holders = new Set(imports.packages.map(({ folder }) => moduleOf(all, folder)));
  const needed = imports.complete ? all.filter((module) => holders.has(module)) : all;
  const { files, folders } = imports.complete
    ? await compiledFiles(sources, own, imports)
    : { files: [], folders: all.map(({ folder }) => folder.path) };
  if (external && vendored) folders.push(top.folder.pathOf('vendor'));
  // A commit that only adds a missing checksum fixes a build.
  if (external) files.push(...needed.map(({ folder }) => folder.pathOf('go.sum')));

  const root = Folder.around(own, places);
  const found = await openedFiles(own, moduleOf(all, own)?.folder ?? own, imports);
  const opened = found.filter(({ path }) => isWithin(root.path, path));
  for (const { path, isFolder } of opened) (isFolder ? folders : files).push(path);
  const toolFiles = [
    ...all.flatMap(({ folder }) => [folder.pathOf('go.mod'), folder.pathOf('go.sum')]),
    ...(top.name === 'go.work' ? ['go.work', 'go.work.sum'] : []).map((name) => top.folder.pathOf(name)),
    ...(vendored ? [top.folder.pathOf('vendor/modules.txt')] : []),
  ];
  const inRoot = (paths: string[]): string[] =>
    [...new Set(paths)].map((path) => posix.relative(`/${root.path}`, `/${path}`));
  const workspace = {
    root,
    from: top.folder.pathOf(top.name),
    folders: inRoot(folders),
    files: inRoot(files),
    toolFiles: inRoot(toolFiles),
    facts: factsOf(modules, needed, external),
  };
  return { workspace, opened };
}
