// Finds a function's module, the go.work that uses it, and the other modules of the repository that they name.
import { isWithin } from '../../../source/snapshot.ts';
import { terminal } from '../../../support/errors.ts';
import { cut } from '../../../support/text.ts';
import type { Folder } from '../../files.ts';
import { folderOf, parseModFile, type ModFile } from './mod-file.ts';
import type { Sources } from './sources.ts';

const MOST_MODULES = 500;

export interface Declared {
  folder: Folder;
  file: ModFile;
}

export interface Module extends Declared {
  /** The path that it is imported by. */
  name: string;
}

export interface Modules {
  /** The go.work, or else the go.mod, that the go command starts from. */
  top: Declared & { name: 'go.work' | 'go.mod' };
  /** Those whose requirements count: the workspace's members, or else the function's module. */
  main: Module[];
  /** Those that a `replace` takes from a folder. */
  replaced: Module[];
  vendored: boolean;
}

async function read(sources: Sources, folder: Folder, name: string): Promise<Declared | undefined> {
  const text = await sources.text(folder, name);
  return text === undefined ? undefined : { folder, file: parseModFile(text) };
}

async function nearest(sources: Sources, from: Folder, name: string): Promise<Declared | undefined> {
  for (const folder of from.upwards()) {
    const found = await read(sources, folder, name);
    if (found) return found;
  }
  return undefined;
}

function named(declared: Declared): Module {
  const name = declared.file.module;
  if (name) return { ...declared, name };
  throw terminal('InvalidSource', `${declared.folder.pathOf('go.mod')} has no module line; run go mod init and commit`);
}

async function moduleAt(sources: Sources, base: Folder, path: string, from: string): Promise<Declared> {
  const folder = base.folder(path);
  const outside = path.startsWith('/') || isWithin('..', folder.path);
  const found = outside ? undefined : await read(sources, folder, 'go.mod');
  if (found) return found;
  const cause = outside ? 'is outside the repository' : 'has no go.mod';
  throw terminal(
    'InvalidSource',
    `${base.pathOf(from)} names the folder "${cut(path, 100)}", which ${cause}; commit the module there, or remove that line`,
  );
}

function bounded<T>(all: T[]): T[] {
  if (all.length <= MOST_MODULES) return all;
  throw terminal('SourceTooLarge', `the project names more than ${MOST_MODULES} local modules; name fewer`);
}

/** A replacement of a module that nothing requires is idle, and its folder need not exist. */
async function replacedModules(sources: Sources, top: Modules['top'], main: Module[]): Promise<Module[]> {
  const declaring = [...(top.name === 'go.work' ? [top] : []), ...main];
  const local = declaring.flatMap((by) => by.file.replace.filter(folderOf).map((line) => ({ by, line })));
  const found = new Map<string, Module>();
  for (const { by, line } of bounded(local.filter(({ line }) => !main.some(({ name }) => name === line.module)))) {
    const version = main.map(({ file }) => file.require.get(line.module)).find(Boolean);
    if (found.has(line.module) || (line.version && version && line.version !== version)) continue;
    const path = folderOf(line) ?? '';
    const declared = version
      ? await moduleAt(sources, by.folder, path, by === top ? top.name : 'go.mod')
      : await read(sources, by.folder.folder(path), 'go.mod');
    if (declared) found.set(line.module, { ...declared, name: line.module });
  }
  return [...found.values()];
}

/** As the go command does, but a go.work that does not use the function's module is passed over. */
export async function findModules(sources: Sources, own: Folder): Promise<Modules | undefined> {
  const [module, work] = await Promise.all([nearest(sources, own, 'go.mod'), nearest(sources, own, 'go.work')]);
  const isUsed = work?.file.use.some((path) => {
    const member = work.folder.folder(path).path;
    return module ? member === module.folder.path : isWithin(own.path, member);
  });
  const inWorkspace = work && (isUsed || (work.folder.path === own.path && module?.folder.path !== own.path));
  const top: Modules['top'] | undefined = inWorkspace
    ? { ...work, name: 'go.work' }
    : module && { ...module, name: 'go.mod' };
  if (!top) return undefined;

  const main: Module[] = [];
  if (!inWorkspace) main.push(named(top));
  else
    for (const path of bounded(work.file.use)) main.push(named(await moduleAt(sources, work.folder, path, 'go.work')));

  const hasVendor = (await sources.names(top.folder.folder('vendor'))).includes('modules.txt');
  const vendored =
    hasVendor &&
    (!inWorkspace || Boolean((await sources.text(top.folder, 'vendor/modules.txt'))?.startsWith('## workspace')));
  // The vendor folder has its own copy of each replacement.
  return { top, main, vendored, replaced: vendored ? [] : await replacedModules(sources, top, main) };
}

/** The module that a folder's package belongs to. */
export function moduleOf(modules: Module[], folder: Folder): Module | undefined {
  return modules
    .filter((module) => isWithin(module.folder.path, folder.path))
    .sort((a, b) => b.folder.path.length - a.folder.path.length)[0];
}
