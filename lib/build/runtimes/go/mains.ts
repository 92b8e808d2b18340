// The programs in a function's folder.
import { posix } from 'node:path';
import { isWithin, parentOf } from '../../../source/snapshot.ts';
import { terminal } from '../../../support/errors.ts';
import { cut } from '../../../support/text.ts';
import type { Folder } from '../../files.ts';
import type { Context } from '../runtime.ts';
import { moduleOf, type Module } from './modules.ts';
import { isGoSource, type Sources } from './sources.ts';

export interface Main {
  /** Relative to the function's folder, which is `''`. */
  path: string;
  /** What `go install` calls it. */
  name: string;
}

const MOST_FOLDERS = 200;
/** The go command passes these over. */
const HIDDEN = /(^|\/)(vendor|testdata|node_modules|[._][^/]*)(\/|$)/;
const NOT_SERVERS =
  /(^|\/)(_?examples?|tools?|scripts?|hack|tests?|e2e|migrat(e|ions?|or)|seed(er|s)?|gen(erate)?|cli)(\/|$)/;

export function importPathOf(modules: Module[], folder: Folder): string | undefined {
  const module = moduleOf(modules, folder);
  return module && posix.join(module.name, module.folder.relative(folder));
}

export async function mainAt(
  context: Context,
  sources: Sources,
  modules: Module[],
  path: string,
): Promise<Main | undefined> {
  const folder = context.folder.folder(path);
  const importPath = importPathOf(modules, folder);
  const { files, complete } = await sources.package(folder);
  const isMain = files.some(({ name, ignored, hasMain }) => name === 'main' && !ignored && (hasMain || !complete));
  return importPath && isMain ? { path, name: posix.basename(importPath.replace(/\/v\d+$/, '')) } : undefined;
}

/** The main packages below the function's folder, likely places first. */
export async function mainsBelow(context: Context, sources: Sources, modules: Module[]): Promise<Main[]> {
  const { files, folder } = context;
  const isMember = (path: string): boolean => modules.some((module) => module.folder.path === folder.pathOf(path));
  const inOtherModule = (path: string): boolean =>
    path !== '' && (files.has(`${path}/go.mod`) ? !isMember(path) : inOtherModule(parentOf(path)));
  const isLikely = (path: string): boolean => /(^|\/)cmd(\/|$)/.test(path) || files.has(`${path}/main.go`);
  const folders = [...new Set(files.paths.filter((path) => isGoSource(posix.basename(path))).map(parentOf))].filter(
    (path) => path !== '' && !HIDDEN.test(path),
  );
  const mains: Main[] = [];
  for (const group of [folders.filter(isLikely), folders.filter((path) => !isLikely(path))]) {
    for (const path of group
      .sort()
      .slice(0, MOST_FOLDERS)
      .filter((one) => !inOtherModule(one))) {
      const main = await mainAt(context, sources, modules, path);
      if (main) mains.push(main);
    }
    if (mains.some(({ path }) => !NOT_SERVERS.test(path))) break;
  }
  return mains;
}

/** The root's program, else the only one in cmd/, else the only one. Tools and examples count only if there is no other. */
export function onlyMain(mains: Main[], own: Folder): Main {
  const servers = mains.filter(({ path }) => !NOT_SERVERS.test(path));
  const commands = mains.filter(({ path }) => isWithin('cmd', path));
  const groups = [
    mains.filter(({ path }) => path === ''),
    servers.filter((main) => commands.includes(main)),
    servers,
    commands,
  ];
  const [first, ...others] = groups.find((group) => group.length > 0) ?? mains;
  if (first && others.length === 0) return first;
  if (!first)
    throw terminal(
      'NoEntryPoint',
      'there is nothing to run; add a package main, or give the root package New() or Handle',
    );
  const all = cut([first, ...others].map(({ path }) => path).join(', '), 300);
  throw terminal(
    'NoEntryPoint',
    `there are several programs (${all}); name one in a Procfile, as in "web: bin/${first.name}", or set source.git.path to its folder, such as ${own.pathOf(first.path)}`,
  );
}
