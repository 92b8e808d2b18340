// Which programs a Procfile's web command needs, and where it looks for them.
import { posix } from 'node:path';
import { joinPaths, parentOf } from '../../../source/snapshot.ts';
import { cut } from '../../../support/text.ts';
import type { Files } from '../../files.ts';
import { notHonoured } from '../../manifest.ts';
import type { Main } from './mains.ts';

/** The program's name in the function's folder, unless a Procfile's command needs another. */
export const PROGRAM = 'function';
const MOST_PROGRAMS = 20;

export interface Program {
  /** The package, relative to the function's folder. */
  main: string;
  /** Where the program goes, relative to the same. */
  path: string;
}

export interface Launch {
  programs: Program[];
  /** A program with plain arguments, or a command for a shell. */
  run: { path: string; args: string[] } | { command: string };
}

const PLAIN_WORD = /^[\w@%+=:./-]+$/;
const ASSIGNMENT = /^\w+=/;
const SHELL = /^((ba)?sh|\/(usr\/)?bin\/(ba)?sh)$/;
/** The image that runs a Go program has none of these. */
const ABSENT = /^(go|make|air|gin|node|npm|npx|yarn|pnpm|bun|python[\d.]*|gunicorn|ruby|bundle|java)$/;

/** As on Heroku, a bare name is found in bin/. */
function placeOf(word: string): string {
  return word.includes('/') ? joinPaths(word.replace(/^\/app\//, '')) : `bin/${word}`;
}

function wordsOf(command: string): string[] {
  return command
    .split(/[\s;&|()'"]+/)
    .filter((word) => word && word !== 'exec' && word !== 'env' && !ASSIGNMENT.test(word));
}

/** Where a command looks for its last program. */
export function programOf(command: string): string | undefined {
  const [word = ''] = wordsOf(command.split(/&&|;/).findLast((part) => part.trim()) ?? '');
  const isOwn = PLAIN_WORD.test(word) && !SHELL.test(word) && !ABSENT.test(word) && !/^(\.\.|\/(?!app\/))/.test(word);
  return isOwn ? placeOf(word) : undefined;
}

export function runOf(command: string): Launch['run'] {
  const [first = '', ...args] = command
    .replace(/^exec\s/, '')
    .trim()
    .split(/\s+/);
  const isPlain = [first, ...args].every((word) => PLAIN_WORD.test(word)) && !ASSIGNMENT.test(first) && first !== 'env';
  const path = isPlain ? programOf(first) : undefined;
  return path ? { path, args } : { command };
}

export async function isScript(files: Files, command: string): Promise<boolean> {
  const path = programOf(command);
  if (!path) return wordsOf(command).some((word) => SHELL.test(word));
  return (
    files.has(path) &&
    files.size(path) < 256 * 1024 &&
    Boolean((await files.text(path))?.startsWith('#!') || path.endsWith('.sh'))
  );
}

export function refuseAbsent(command: string): void {
  const absent = command
    .split(/&&|[;|]/)
    .map((part) => wordsOf(part)[0] ?? '')
    .find((word) => ABSENT.test(word));
  if (absent)
    throw notHonoured(
      `the Procfile's web command "${cut(command, 100)}" needs ${absent}, which the image of a Go program lacks; name the program, as in "web: bin/NAME"`,
    );
}

/** `go run PACKAGE` stands for the program that it would build. */
function withoutGoRun(command: string, mains: Main[]): string {
  return command.replace(/\bgo run ([\w./*-]{1,200})((?: [\w./-]{1,200}\.go\b){0,50})/g, (whole, target: string) => {
    const path = target.endsWith('.go') ? parentOf(target) : joinPaths(target);
    const main = mains.find((one) => one.path === path);
    return main ? `bin/${main.name}` : whole;
  });
}

/** `only` gives the project's one program, for a command that calls it by a name of its own. */
export async function launchOf(written: string, files: Files, mains: Main[], only: () => Main): Promise<Launch> {
  const command = withoutGoRun(written, mains);
  refuseAbsent(command);
  const byName = (word: string): Main | undefined => mains.find(({ name }) => name === posix.basename(word));
  if (await isScript(files, command))
    return {
      programs: mains.slice(0, MOST_PROGRAMS).map(({ path, name }) => ({ main: path, path: `bin/${name}` })),
      run: { command },
    };

  const last = programOf(command);
  if (!last)
    throw notHonoured(
      `the Procfile's web command "${cut(command, 100)}" runs no program of this project; name one, as in "web: bin/NAME"`,
    );
  const main = (byName(last) ?? only()).path;
  const run = runOf(command);
  if ('args' in run) return { programs: [{ main, path: PROGRAM }], run: { path: PROGRAM, args: run.args } };
  const called = command.split(/&&|[;|]/, MOST_PROGRAMS).flatMap((part) => programOf(part) ?? []);
  const others = [...new Set(called)].flatMap((path) => {
    const other = path !== last && byName(path);
    return other ? [{ main: other.path, path }] : [];
  });
  return { programs: [...others, { main, path: last }], run };
}
