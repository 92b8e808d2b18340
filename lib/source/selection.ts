import { posix } from 'node:path';
import { hashOf } from '../support/hash.ts';
import { isWithin, joinPaths, parentOf, type Snapshot } from './snapshot.ts';
import { checkSourceSize, type Source, type SourceFile } from './source.ts';

/** Some of the folders and files below a root. */
export interface Selection {
  root: string;
  folders: string[];
  files: string[];
}

/** Makes one source of a selection. Nothing else below its root is listed or counts against limits. */
export async function select(snapshot: Snapshot, { root, folders, files: singles }: Selection): Promise<Source> {
  const outermost = [...new Set(folders)]
    .filter((folder, _, all) => !all.some((other) => other !== folder && isWithin(other, folder)))
    .sort();
  if (outermost[0] === '') return snapshot.source(root);

  const files = new Map<string, SourceFile>();
  const parts = new Map<string, Source>();
  for (const folder of outermost) {
    const part = await snapshot.source(joinPaths(root, folder));
    parts.set(folder, part);
    for (const [path, file] of part.files) files.set(`${folder}/${path}`, file);
    checkSourceSize(files);
  }
  const loose = new Map<string, SourceFile>();
  for (const path of [...new Set(singles)].sort()) {
    const file = (await snapshot.entries(parentOf(joinPaths(root, path)))).get(posix.basename(path));
    if (file && !files.has(path)) loose.set(path, file);
  }
  for (const [path, file] of loose) files.set(path, file);
  checkSourceSize(files);

  function read(path: string): Promise<Buffer> {
    const [folder, part] = parts.entries().find(([candidate]) => isWithin(candidate, path)) ?? [];
    return part ? part.read(posix.relative(folder ?? '', path)) : snapshot.read(joinPaths(root, path));
  }

  return {
    tree: hashOf([
      [...parts].map(([folder, { tree }]) => [folder, tree]),
      [...loose].map(([path, { id, executable }]) => [path, id, executable]),
    ]),
    files,
    read,
    async walk(visit, wanted) {
      const isWanted = wanted ? (path: string): boolean => wanted.includes(path) : (): boolean => true;
      for (const [path, { size, isLink, executable }] of [...loose].filter(([one]) => isWanted(one))) {
        const content = await read(path);
        await visit({ path, size, executable, linkTarget: isLink ? content.toString() : undefined, content });
      }
      for (const [folder, part] of parts)
        await part.walk(
          (entry) => visit({ ...entry, path: `${folder}/${entry.path}` }),
          wanted?.flatMap((path) => (isWithin(folder, path) ? posix.relative(folder, path) : [])),
        );
    },
  };
}
