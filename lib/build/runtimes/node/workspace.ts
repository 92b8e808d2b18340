// Finds the workspace that a package belongs to, and the packages that it needs.
import { z } from 'zod';
import { parentOf } from '../../../source/snapshot.ts';
import { readYamlDocuments } from '../../../source/yaml-documents.ts';
import { withinDeadline } from '../../../support/deadline.ts';
import type { Folder } from '../../files.ts';
import { readManifest } from '../../manifest.ts';
import { selectMembers } from '../../members.ts';
import { LOCK_FILES } from './lock-files.ts';
import { allDependencies, readPackage, type Package } from './package-json.ts';

export interface Packages {
  own: Package;
  /** Where the lock file is, and the install runs. */
  top: Package;
  /** The file that makes `top` a workspace. */
  declaredIn?: string;
  /** What pnpm-workspace.yaml holds. */
  pnpmSettings: Record<string, unknown>;
  members: Package[];
  /** The members that it depends on, each after those that it depends on itself. */
  needed: Package[];
}

const pnpmWorkspace = z.looseObject({ packages: z.array(z.string()).nullish() });

async function readPnpmSettings(folder: Folder): Promise<z.infer<typeof pnpmWorkspace>> {
  const name = folder.pathOf('pnpm-workspace.yaml');
  const text = await folder.text('pnpm-workspace.yaml');
  if (!text) return {};
  return readManifest(name, pnpmWorkspace, () =>
    withinDeadline(() => readYamlDocuments(name, Buffer.from(text))[0] ?? {}),
  );
}

function neededBy(own: Package, top: Package, members: Package[]): Package[] {
  const byName = new Map(members.map((member) => [member.name, member]));
  const [seen, ordered] = [new Set([own.folder.path]), [] as Package[]];
  function visit(pkg: Package): void {
    for (const [name, range] of Object.entries(allDependencies(pkg))) {
      const member = byName.get(/^workspace:(@?[^@]+)@/.exec(range)?.[1] ?? name);
      if (!member || seen.has(member.folder.path)) continue;
      seen.add(member.folder.path);
      visit(member);
      ordered.push(member);
    }
  }
  visit(own);
  // The top package is installed too. Its tools, such as a shared configuration, may be members.
  visit({ ...top, dependencies: {} });
  return ordered;
}

export async function findPackages(folder: Folder): Promise<Packages> {
  const own = await readPackage(folder);
  const names = await folder.names();
  const usesMembers = Object.values(allDependencies(own)).some((range) => /^(workspace|catalog):/.test(range));
  const standsAlone =
    !names.includes('package.json') || (names.some((name) => Object.hasOwn(LOCK_FILES, name)) && !usesMembers);

  for (const place of standsAlone ? [folder] : folder.upwards()) {
    const pnpmSettings = await readPnpmSettings(place);
    if (!pnpmSettings.packages && !(await place.text('package.json'))?.includes('"workspaces"')) continue;
    const top = place === folder ? own : await readPackage(place);
    const declaredIn = place.pathOf(pnpmSettings.packages ? 'pnpm-workspace.yaml' : 'package.json');
    const patterns = pnpmSettings.packages ?? top.workspaces ?? [];
    if (place !== folder && selectMembers(declaredIn, patterns, [place.relative(folder)]).length === 0) continue;

    const manifests = (await place.paths()).filter(
      (path) => path.endsWith('/package.json') && !path.includes('node_modules/'),
    );
    const members: Package[] = [];
    for (const path of selectMembers(declaredIn, patterns, manifests.map(parentOf)))
      members.push(place.pathOf(path) === folder.path ? own : await readPackage(place.folder(path)));
    return { own, top, declaredIn, pnpmSettings, members, needed: top === own ? members : neededBy(own, top, members) };
  }
  return { own, top: own, pnpmSettings: await readPnpmSettings(folder), members: [], needed: [] };
}

/** The packages that are installed, each once, in the order in which they are built. */
export function installedPackages({ own, top, needed }: Packages): Package[] {
  return [...new Set([top, ...needed, own])];
}
