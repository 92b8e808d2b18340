// Finds the uv workspace that a project belongs to, and the members that it needs.
import { parentOf } from '../../../source/snapshot.ts';
import type { Folder } from '../../files.ts';
import { selectMembers } from '../../members.ts';
import { packageName, readPyproject, type Pyproject } from './pyproject.ts';

export interface UvWorkspace {
  own: Pyproject;
  /** Where the lock file is. */
  top: Pyproject;
  members: Pyproject[];
  /** The function and the members that it depends on. */
  needed: Pyproject[];
}

function neededBy(own: Pyproject, candidates: Pyproject[]): Pyproject[] {
  const byName = new Map(candidates.map((member) => [packageName(member.project?.name ?? ''), member]));
  const needed = new Set([own]);
  for (const { project } of needed) {
    for (const requirement of [project?.dependencies, Object.values(project?.['optional-dependencies'] ?? {})].flat(
      2,
    )) {
      const member = requirement && byName.get(packageName(requirement));
      if (member) needed.add(member);
    }
  }
  return [...needed];
}

export async function findWorkspace(folder: Folder): Promise<UvWorkspace> {
  const own = await readPyproject(folder);
  const standsAlone = !own.project || (await folder.has('uv.lock'));
  for (const place of standsAlone ? [folder] : folder.upwards()) {
    if (!(await place.text('pyproject.toml'))?.includes('workspace')) continue;
    const top = place === folder ? own : await readPyproject(place);
    if (!top.tool.uv?.workspace) continue;
    const { members: wanted, exclude } = top.tool.uv.workspace;
    const select = (folders: string[]): string[] =>
      selectMembers(place.pathOf('pyproject.toml'), [...wanted, ...exclude.map((one) => `!${one}`)], folders);
    if (place !== folder && select([place.relative(folder)]).length === 0) continue;

    const members: Pyproject[] = [];
    const manifests = (await place.paths()).filter((path) => path.endsWith('/pyproject.toml'));
    for (const path of select(manifests.map(parentOf)))
      members.push(place.pathOf(path) === folder.path ? own : await readPyproject(place.folder(path)));
    return { own, top, members, needed: neededBy(own, [top, ...members]) };
  }
  return { own, top: own, members: [], needed: [own] };
}
