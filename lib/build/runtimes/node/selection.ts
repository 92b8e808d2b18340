// The part of the repository that a Node function needs.
import { posix } from 'node:path';
import { isWithin, parentOf } from '../../../source/snapshot.ts';
import { Folder } from '../../files.ts';
import type { LockUse } from '../../locks/lock.ts';
import { yarnKey } from '../../locks/yarn-key.ts';
import type { Workspace } from '../runtime.ts';
import type { Manager } from './manager.ts';
import {
  allDependencies,
  HOOKS_AFTER_INSTALL,
  HOOKS_BEFORE_INSTALL,
  hooksOf,
  readPackage,
  runTimeDependencies,
  type Package,
} from './package-json.ts';
import { parseTsconfig } from './tsconfig.ts';
import { installedPackages, type Packages } from './workspace.ts';

/** What a package manager reads besides package.json and its lock file. */
const MANAGER_FILES =
  /^(\.pnpmfile\.[cm]js|\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|\.yarn\/(releases|plugins|patches)\/.*|patches\/.*)$/;
/** Settings that the members of a workspace share. */
const SHARED_SETTINGS =
  /^([jt]sconfig[\w.-]*\.json|(babel|postcss|tailwind)\.config\.\w+|\.(babelrc|swcrc|browserslistrc)|(turbo|nx|lerna)\.jsonc?)$/;
const MAX_FOLLOWED = 100;

export interface Selection {
  /** Becomes /app. */
  root: Folder;
  workspace?: Workspace;
  /** What the manager reads, apart from each package.json. Relative to `root`. */
  managerFiles: string[];
  /** True when a dependency is a folder or an archive in the repository. */
  hasLocalDependencies: boolean;
}

/** The folders and archives that dependencies name by path, from the repository's root. */
async function localDependencies(installed: Package[], members: Package[]): Promise<string[]> {
  const known = new Set(members.map(({ folder }) => folder.path));
  const [queue, found] = [[...installed], new Set<string>()];
  for (const pkg of queue) {
    for (const range of Object.values(allDependencies(pkg))) {
      const path = /^(?:(?:file|link|portal):|(?=\.{1,2}\/))(.+)/.exec(range)?.[1];
      const target = path && pkg.folder.folder(path);
      if (!target || found.has(target.path) || found.size >= MAX_FOLLOWED) continue;
      found.add(target.path);
      if (!known.has(target.path)) queue.push({ ...(await readPackage(target)), devDependencies: {} });
    }
  }
  return [...found];
}

/** The files that the packages' tsconfig.json files extend, from the repository's root. */
async function extendedConfigs(repository: Folder, installed: Package[]): Promise<string[]> {
  const found = new Set<string>();
  for (const { folder } of installed)
    for (const name of await folder.names()) if (/^tsconfig.*\.json$/.test(name)) found.add(folder.pathOf(name));
  const limit = found.size + MAX_FOLLOWED;
  for (const path of found) {
    for (const base of parseTsconfig(path, await repository.text(path)).extends) {
      if (!base.startsWith('.') || found.size >= limit) continue;
      const target = repository.folder(parentOf(path)).pathOf(base.endsWith('.json') ? base : `${base}.json`);
      if (await repository.has(target)) found.add(target);
    }
  }
  return [...found];
}

function lockUse(manager: Manager, packages: Packages, development: boolean): Omit<LockUse, 'path'> {
  const installed = installedPackages(packages);
  if (manager.name !== 'yarn')
    return {
      format: manager.name,
      members: installed.map(({ folder }) => packages.top.folder.relative(folder)),
      development,
    };
  const ranges = installed.flatMap((pkg) =>
    Object.entries(development ? allDependencies(pkg) : runTimeDependencies(pkg)),
  );
  return {
    format: 'yarn',
    members: [],
    keys: ranges.map(([name, range]) => [yarnKey(name, range), name]),
    development,
  };
}

/** `development` says whether the development dependencies shape the image. */
export async function selectFiles(packages: Packages, manager: Manager, development: boolean): Promise<Selection> {
  const { own, top, members, needed, declaredIn, pnpmSettings } = packages;
  const repository = own.folder.upwards().at(-1) ?? own.folder;
  const installed = installedPackages(packages);
  const local = await localDependencies(installed, members);
  const configs = development
    ? await extendedConfigs(
        repository,
        installed.filter((pkg) => pkg !== top || top === own),
      )
    : [];
  const outside = [...local, ...configs].filter((path) => !isWithin(own.folder.path, path));
  const root = Folder.around(
    top.folder,
    outside.map((path) => repository.folder(path)),
  );
  const fromRoot = (path: string): string => root.relative(repository.folder(path));
  const atTop = (path: string): string => fromRoot(top.folder.pathOf(path));

  const below = [...(await top.folder.names())];
  for (const folder of ['.yarn', 'patches'])
    below.push(...(await top.folder.folder(folder).paths()).map((path) => `${folder}/${path}`));
  const patches =
    JSON.stringify([top.raw.pnpm, top.raw.patchedDependencies, pnpmSettings]).match(/(?<=")[^"]{1,300}\.patch(?=")/g) ??
    [];
  const settings = [
    ...below.filter((path) => MANAGER_FILES.test(path)),
    ...patches.slice(0, MAX_FOLLOWED),
    ...(manager.yarnPath ? [manager.yarnPath] : []),
  ].map(atTop);
  const shared = ['pnpm-workspace.yaml', ...below.filter((path) => path.startsWith('.yarn/cache/'))].map(atTop);
  const lockPath = manager.lockFile && atTop(manager.lockFile);
  const selection = {
    root,
    managerFiles: [...settings, ...shared, ...(lockPath ? [lockPath] : [])],
    hasLocalDependencies: local.length > 0,
  };
  if (root.path === own.folder.path) return selection;

  const hooks = hooksOf(top, [...HOOKS_BEFORE_INSTALL, ...HOOKS_AFTER_INSTALL]).map((name) => top.scripts[name] ?? '');
  const namedByHooks = hooks.flatMap((hook) =>
    hook.split(/\s+/, 50).filter((word) => /^[\w.][\w./-]*\.\w+$/.test(word) && !word.includes('..')),
  );
  const isArchive = (path: string): boolean => /\.(tgz|tar(\.gz)?)$/.test(posix.basename(path));
  const { packageManager, engines, volta, pnpm, type, browserslist } = top.raw;
  const workspace: Workspace = {
    root,
    from: declaredIn ?? own.folder.pathOf(local.length > 0 ? 'package.json' : 'tsconfig.json'),
    folders: [...needed.map(({ folder }) => folder.path), ...local.filter((path) => !isArchive(path))].map(fromRoot),
    files: [
      ...settings,
      ...[...namedByHooks, ...(development ? below.filter((path) => SHARED_SETTINGS.test(path)) : [])].map(atTop),
      ...[...configs, ...local.filter(isArchive)].map(fromRoot),
    ],
    toolFiles: [...shared, ...[top, ...members].map(({ folder }) => fromRoot(folder.pathOf('package.json')))],
    lock: lockPath && top !== own ? { ...lockUse(manager, packages, development), path: lockPath } : undefined,
    facts: [
      { packageManager, engines, volta, pnpm, type, browserslist, hooks },
      { ...pnpmSettings, packages: undefined, ...(lockPath && { catalog: undefined, catalogs: undefined }) },
      !lockPath && [top.dependencies, development && top.devDependencies, top.raw.overrides, top.raw.resolutions],
    ],
  };
  return { ...selection, workspace };
}
