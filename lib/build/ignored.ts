// Patterns in .gitignore's syntax: .funcignore, and the Git LFS rules in .gitattributes.
import { posix } from 'node:path';
import ignore from 'ignore';
import { isWithin, parentOf } from '../source/snapshot.ts';
import { withinDeadline } from '../support/deadline.ts';
import { terminal } from '../support/errors.ts';
import type { Files, Folder } from './files.ts';

/** What a pointer takes at most, by the LFS specification. */
const POINTER_SIZE = 1024;
const CANDIDATES_READ = 50;
const ATTRIBUTE_FILES = 200;
const LONGEST_PATTERN = 2000;

function matching(file: string, patterns: string, paths: string[]): string[] {
  if (!patterns) return [];
  // Each becomes a regular expression, which has a greatest size.
  if (patterns.split('\n').some((line) => line.length > LONGEST_PATTERN && !line.startsWith('#')))
    throw terminal('InvalidSource', `${file} has a pattern of over ${LONGEST_PATTERN} characters; shorten it`);
  const found = withinDeadline(() => {
    const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
    return paths.filter((path) => rules.ignores(path));
  });
  if (!found) throw terminal('SourceTooLarge', `${file} takes too long to match; give it fewer patterns`);
  return found;
}

export async function funcIgnored(all: Files): Promise<Set<string>> {
  return new Set(matching('.funcignore', (await all.text('.funcignore')) ?? '', all.paths));
}

function largeFilePatterns(attributes = ''): string {
  const rules = attributes.split('\n').map((line) => line.trim().split(/\s+/));
  return rules.flatMap(([pattern = '', ...set]) => (set.includes('filter=lfs') ? pattern : [])).join('\n');
}

/** Git LFS leaves pointers in the tree. Shipping those in place of the files would be a silently wrong image. */
export async function refuseLargeFileStorage(root: Folder, files: Files): Promise<void> {
  const below = files.paths.filter((path) => path.endsWith('/.gitattributes')).slice(0, ATTRIBUTE_FILES);
  const all = files.paths.map((path) => root.pathOf(path));
  for (const place of [...root.upwards(), ...below.map((path) => root.folder(parentOf(path)))]) {
    const name = place.pathOf('.gitattributes');
    const own = place.path !== root.path && isWithin(root.path, place.path);
    const attributes = await (own
      ? files.text(`${root.relative(place)}/.gitattributes`)
      : place.text('.gitattributes'));
    const patterns = largeFilePatterns(attributes);
    if (!patterns) continue;
    const covered = all.filter((path) => isWithin(place.path, path)).map((path) => posix.relative(place.path, path));
    const named = matching(name, patterns, covered).map((path) => posix.relative(root.path, place.pathOf(path)));
    // A file that was committed before its rule, or that a later rule exempts, is really there.
    for (const path of named.filter((one) => files.size(one) <= POINTER_SIZE).slice(0, CANDIDATES_READ)) {
      if (!(await files.text(path))?.startsWith('version https://git-lfs')) continue;
      throw terminal(
        'InvalidSource',
        `${root.pathOf(path)} is kept in Git LFS by ${name}, and Funcflow does not fetch that; commit the file itself, or list it in .funcignore`,
      );
    }
  }
}
