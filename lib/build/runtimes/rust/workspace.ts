// Which of a repository's crates a function needs.
import { posix } from 'node:path';
import { z } from 'zod';
import { isWithin, joinPaths, parentOf } from '../../../source/snapshot.ts';
import { terminal } from '../../../support/errors.ts';
import { Folder } from '../../files.ts';
import { readToml } from '../../manifest.ts';
import type { Workspace } from '../runtime.ts';
import { dependenciesOf, type Crate, type Crates } from './crate.ts';

export interface Layout {
  /** The workspace's root, with the lock file and `target`. */
  top: Crate;
  needed: Crate[];
  /** Folders of vendored crates, from the repository's root. */
  vendored: string[];
  /** Cargo's configuration files, from the repository's root. */
  configs: string[];
  workspace?: Workspace;
}

const config = z.object({ source: z.record(z.string(), z.object({ directory: z.string().optional() })).default({}) });
/** Cargo reads every member's manifest, and looks for the first file of each target. */
const MEMBER_FILE = /(^|\/)(Cargo\.toml|src\/(lib|main)\.rs|(src\/bin|benches|examples|tests)\/[^/]+(\/main)?\.rs)$/;
const PATHS_FOLLOWED = 100;

async function neededBy(crates: Crates, top: Crate, packages: Crate[]): Promise<Crate[]> {
  const needed = new Set(packages);
  async function add(from: Crate, path: string | undefined): Promise<void> {
    if (path === undefined) return;
    const folder = from.folder.folder(path);
    // This refuses a folder outside the repository.
    Folder.around(from.folder, [folder]);
    const crate = await crates.at(folder);
    if (!crate)
      throw terminal(
        'InvalidSource',
        `${from.path} depends on "${folder.path}", which has no Cargo.toml; commit it, or correct the path`,
      );
    needed.add(crate);
  }
  for (const { path } of Object.values(top.manifest.patch).flatMap((patches) => Object.values(patches)))
    await add(top, path);
  for (const crate of needed) {
    const root = await crates.rootOf(crate);
    const pathOf = ([name, { path, workspace }]: ReturnType<typeof dependenciesOf>[number]): [
      Crate,
      string | undefined,
    ] => (workspace ? [root, root.manifest.workspace?.dependencies[name]?.path] : [crate, path]);
    for (const [from, path] of dependenciesOf(crate, 'dependencies', 'build-dependencies').map(pathOf))
      await add(from, path);
    // Tests' crates are not built, but Cargo reads their manifests. Those in the workspace are there as tool files.
    for (const [from, path] of root === top ? dependenciesOf(crate, 'dev-dependencies').map(pathOf) : [])
      if (path && !isWithin(top.folder.path, from.folder.pathOf(path))) await add(from, path);
  }
  return [...needed];
}

/** Files and folders beside the crates that their first files name, as `include_str!` and build scripts do. */
async function namedPaths(needed: Crate[]): Promise<string[]> {
  const found = new Set<string>();
  for (const { folder } of needed) {
    for (const file of ['build.rs', 'src/lib.rs', 'src/main.rs']) {
      const literals = ((await folder.text(file)) ?? '').matchAll(/"\/?(\.\.\/[\w./-]{1,200})"/g).take(PATHS_FOLLOWED);
      for (const [, path = ''] of literals)
        found.add(folder.pathOf(path)).add(folder.pathOf(joinPaths(parentOf(file), path)));
    }
  }
  return [...found]
    .slice(0, PATHS_FOLLOWED)
    .filter((path) => !needed.some(({ folder }) => isWithin(path, folder.path)));
}

/** What of the root's manifest bears on these crates. */
function rootFacts({ manifest }: Crate, needed: Crate[]): unknown {
  const used = new Set(
    needed.flatMap((crate) => dependenciesOf(crate, 'dependencies', 'build-dependencies').map(([name]) => name)),
  );
  const {
    package: shared,
    resolver,
    lints,
    dependencies = {},
  }: Partial<Crate['manifest']['workspace']> = manifest.workspace ?? {};
  return [
    manifest.profile,
    manifest.patch,
    manifest.replace,
    shared,
    resolver,
    lints,
    Object.entries(dependencies).filter(([name]) => used.has(name)),
  ];
}

export async function layoutOf(crates: Crates, own: Crate, packages: Crate[]): Promise<Layout> {
  const top = await crates.rootOf(own);
  const needed = await neededBy(crates, top, packages.length > 0 ? packages : [own]);
  const roots = new Set([top]);
  for (const crate of needed) roots.add(await crates.rootOf(crate));
  const configured: Folder[] = [];
  const configs: string[] = [];
  const vendored: Folder[] = [];
  for (const place of own.folder.upwards()) {
    for (const name of ['.cargo/config.toml', '.cargo/config']) {
      const text = await place.text(name);
      if (text === undefined) continue;
      configured.push(place);
      configs.push(place.pathOf(name));
      for (const { directory } of Object.values(readToml(place.pathOf(name), text, config).source))
        if (directory && vendored.length < PATHS_FOLLOWED) vendored.push(place.folder(directory));
    }
  }
  const root = Folder.around(own.folder, [
    ...[...needed, ...roots].map(({ folder }) => folder),
    ...configured,
    ...vendored,
  ]);
  const layout = { top, needed, configs, vendored: vendored.map(({ path }) => path) };
  if (root.path === own.folder.path) return layout;

  const fromRoot = (path: string): string => posix.relative(`/${root.path}`, `/${path}`);
  const named = [...(await namedPaths(needed)), top.folder.pathOf('.sqlx')]
    .filter((path) => isWithin(root.path, path))
    .map(fromRoot);
  const all = await root.paths();
  const isFolder = (path: string): boolean => all.some((file) => file.startsWith(`${path}/`));
  return {
    ...layout,
    workspace: {
      root,
      from: top.path,
      folders: [
        ...[...needed.map(({ folder }) => folder), ...vendored].map((folder) => root.relative(folder)),
        ...named.filter(isFolder),
      ],
      files: [...configs, ...[...roots].filter((one) => one !== top).map(({ path }) => path)]
        .map(fromRoot)
        .concat(named),
      toolFiles: all.filter((path) => isWithin(root.relative(top.folder), path) && MEMBER_FILE.test(path)),
      lock: {
        format: 'cargo',
        path: fromRoot(top.folder.pathOf('Cargo.lock')),
        members: packages.flatMap(({ manifest }) => manifest.package?.name ?? []),
        development: false,
      },
      facts: rootFacts(top, needed),
    },
  };
}
