import { matchesGlob } from 'node:path';
import { joinPaths } from '../source/snapshot.ts';
import { withinDeadline } from '../support/deadline.ts';
import { terminal } from '../support/errors.ts';
import { limits } from '../support/limits.ts';

/** The folders that a workspace's patterns name. A pattern that starts with `!` leaves folders out. */
export function selectMembers(file: string, patterns: string[], folders: string[]): string[] {
  const matches = (folder: string, pattern: string): boolean => matchesGlob(folder, joinPaths(pattern));
  const wanted = patterns.filter((one) => !one.startsWith('!'));
  const unwanted = patterns.filter((one) => one.startsWith('!'));
  const found = withinDeadline(() =>
    folders.filter(
      (folder) => wanted.some((one) => matches(folder, one)) && !unwanted.some((one) => matches(folder, one.slice(1))),
    ),
  );
  if (found && found.length <= limits.workspaceMembers) return found;
  throw terminal(
    'SourceTooLarge',
    `${file} has over ${limits.workspaceMembers} members, or too many patterns; list fewer`,
  );
}
