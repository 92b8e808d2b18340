// The patterns of COPY and .dockerignore. Where one is not understood, more is taken, and buildah decides.
import { joinPaths } from '../../../source/snapshot.ts';

/** The parts between slashes. */
export type Pattern = string[];

/** Matches with one kind of star, in time bounded by the product of the lengths. */
function matchesAll(
  pattern: ArrayLike<string>,
  items: ArrayLike<string>,
  star: string,
  fits: (part: string, item: string) => boolean,
): boolean {
  let [at, lastStar, resume] = [0, -1, 0];
  for (let index = 0; index < items.length;) {
    const part = pattern[at];
    if (part === star) [lastStar, resume, at] = [at, index, at + 1];
    else if (part !== undefined && fits(part, items[index] ?? '')) [at, index] = [at + 1, index + 1];
    else if (lastStar < 0) return false;
    else [at, index] = [lastStar + 1, ++resume];
  }
  while (pattern[at] === star) at++;
  return at === pattern.length;
}

function matchesName(part: string, name: string): boolean {
  if (!/[*?]/.test(part)) return part === name;
  return matchesAll([...part], [...name], '*', (wanted, character) => wanted === '?' || wanted === character);
}

/** True if a pattern names a path or a folder above it. */
export function covers(pattern: Pattern, path: string[]): boolean {
  return matchesAll([...pattern, '**'], path, '**', matchesName);
}

function isUnderstood(part: string): boolean {
  return !/[[\\]/.test(part) && (part === '**' || !part.includes('**'));
}

/** A pattern that covers at least what the text does. */
export function patternOf(text: string): Pattern {
  const parts = joinPaths(text)
    .split('/')
    .filter((part) => part && part !== '..');
  const end = parts.findIndex((part) => !isUnderstood(part));
  if (end >= 0) return parts.slice(0, end);
  // A last `**` names what is in a folder, and no file of that name.
  return parts.at(-1) === '**' ? [...parts.slice(0, -1), '*'] : parts;
}

/** The last line that covers a path decides. */
export function ignoreTest(text: string): (path: string[]) => boolean {
  const rules = text
    .split('\n')
    .map((line) => (line.startsWith('#') ? '' : line.trim()))
    .flatMap((line) => {
      if (line.startsWith('!')) return { pattern: patternOf(line.slice(1).trim()), ignores: false };
      const pattern = patternOf(line);
      const isExact = pattern.length > 0 && line.split('/').every((part) => isUnderstood(part) && part !== '..');
      return isExact ? { pattern, ignores: true } : [];
    });
  return (path) => rules.findLast(({ pattern }) => covers(pattern, path))?.ignores ?? false;
}
