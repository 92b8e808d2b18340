// A template is a Dockerfile's image in which each file that no step can have read holds only its own name. Buildah
// decides where those files land, and whose they are. A commit that changes only their contents then needs no builder.
import { posix } from 'node:path';
import { withinDeadline } from '../support/deadline.ts';
import { hashOf } from '../support/hash.ts';
import { fileVersions, type ProjectFiles } from './file-versions.ts';
import type { Ending } from './runtimes/docker/instructions.ts';
import { covers, patternOf } from './runtimes/docker/patterns.ts';
import type { Recipe } from './runtimes/runtime.ts';

/** A template's last layers are held in memory, with the files that earlier steps read too. */
const MOST = { files: 20_000, readBytes: 6 * 1024 * 1024 };

export interface Template {
  /** A hash of all in the source that the template depends on. */
  key: string;
  /** What each placeholder has before its file's path. */
  mark: string;
  placeholders: Record<string, string>;
}

/** The files whose contents can matter to a step. `undefined` if a link could lead a step to others. */
function readBySteps({ source }: ProjectFiles, paths: string[], { earlierSources }: Ending): Set<string> | undefined {
  const patterns = [...new Set(earlierSources)].map(patternOf);
  const links = paths.filter((path) => source.files.get(path)?.isLink).map((path) => path.split('/'));
  if (links.some((link) => patterns.some((pattern) => covers(pattern.slice(0, link.length), link)))) return undefined;
  // `--chown` reads the image's accounts, which an earlier COPY may have brought.
  const isAccounts = (path: string): boolean => /^(passwd|group)$/.test(posix.basename(path));
  return new Set(
    paths.filter(
      (path) =>
        source.files.get(path)?.isLink ||
        isAccounts(path) ||
        patterns.some((pattern) => covers(pattern, path.split('/'))),
    ),
  );
}

/** `undefined` when no file can be left out. */
export function templateOf(project: ProjectFiles & { recipe: Recipe }): Template | undefined {
  const { recipe, source } = project;
  const { ending } = recipe;
  if (!ending || source.files.size > MOST.files) return undefined;
  const versions = fileVersions(project, 'includes');
  const read = withinDeadline(() => readBySteps(project, [...versions.keys()], ending));
  if (!read || read.size === versions.size) return undefined;
  if (read.values().reduce((sum, path) => sum + (source.files.get(path)?.size ?? 0), 0) > MOST.readBytes)
    return undefined;
  // No file can hold a hash of itself, so none is taken for a placeholder.
  const mark = `funcflow ${hashOf([...read].map((path) => [path, versions.get(path)]))} `;
  const others = [...versions.keys()].filter((path) => !read.has(path));
  const placeholders = others.map((path) => [
    path,
    `${source.files.get(path)?.executable ? '#!' : '//'}${mark}${path}`,
  ]);
  return {
    key: hashOf([mark, placeholders]),
    mark,
    placeholders: Object.fromEntries(placeholders) as Record<string, string>,
  };
}
