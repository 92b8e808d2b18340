import { posix } from 'node:path';
import { lines, shellQuote, shellWords, userCommand } from '../../shell.ts';
import { OUTPUT } from '../runtime.ts';
import { ENTRY_POINT } from './knative.ts';
import type { Choice } from './launch.ts';
import type { Opened } from './needs.ts';
import type { Program } from './procfile.ts';

/** Relative to /app. */
export const CACHE = '.funcflow/go';
export const CERTIFICATES = '.funcflow/ca-certificates.crt';

export interface Steps {
  choice: Choice;
  /** The function's folder, relative to /app. */
  folder: string;
  /** Paths are relative to /app. */
  opened: Opened[];
  modFlag?: string;
  frontEnd?: string;
  command?: string;
  /** Whether the image to run on is known to have no C library. */
  needsStatic: boolean;
}

/**
 * cgo is on, since some packages compile to a stub without it. The tags keep it out of a program that has no C code,
 * and any other is linked statically. Flags in build.env come last, and so win.
 */
export function environment(toolchain: string, inWorkspace: boolean): string {
  // The linker drops debug information, so the compiler need not make any.
  const flags = '-modcacherw -trimpath -tags=netgo,osusergo -gcflags=all=-dwarf=false -ldflags=-s';
  return lines(
    `export GOPATH=/app/${CACHE} GOMODCACHE=/app/${CACHE}/mod GOCACHE=/app/${CACHE}/build GOBIN="$PWD/bin"`,
    `export GOTOOLCHAIN=${toolchain} GOFLAGS="${flags} $GOFLAGS"${inWorkspace ? '' : ' GOWORK=off'}`,
    'export CGO_ENABLED="${CGO_ENABLED:-1}" CGO_LDFLAGS="${CGO_LDFLAGS:--static}"',
  );
}

export function goBuild(modFlag: string | undefined, { main }: Program, output: string): string {
  return `go build ${lines(modFlag && `${modFlag} `)}-o ${shellQuote(output)} ${shellQuote(main ? `./${main}` : '.')}`;
}

function fail(message: string): string {
  return `{ echo ${shellQuote(message)} >&2; exit 1; }`;
}

/** Templates and other files that the program opens at run time stay beside it. */
function copyFiles({ choice, folder, opened }: Steps): string {
  const target = posix.join(OUTPUT, folder);
  const left = ['.funcflow', 'vendor', ENTRY_POINT, ...choice.programs.map(({ path }) => path)];
  const excluded = ['*.go', ...left.map((path) => `./${path}`)];
  const links = opened.flatMap(({ path, link }) => {
    const place = link && posix.join(target, link);
    return place ? `mkdir -p ${shellQuote(posix.dirname(place))}; ln -sT ${shellWords([`/app/${path}`, place])}` : [];
  });
  return lines(
    `rm -rf ${OUTPUT}; mkdir -p ${shellQuote(target)}`,
    `tar -c ${shellWords(excluded.map((pattern) => `--exclude=${pattern}`))} . | tar -x -C ${shellQuote(target)}`,
    opened.length > 0 &&
      `tar -c -C /app --exclude='*.go' ${shellWords(opened.map(({ path }) => `./${path}`))} | tar -x -C ${OUTPUT}`,
    ...links,
  );
}

export function buildScript(steps: Steps): string {
  const { choice, folder, modFlag, frontEnd, command, needsStatic } = steps;
  const { programs, expected, run } = choice;
  const built = (path: string): string => posix.join(OUTPUT, folder, path);
  const linked =
    'the program is linked dynamically, and the image has no C library; add -static to CGO_LDFLAGS, or set build.baseImage';
  return lines(
    frontEnd,
    // An earlier build's program must not pass for this one's.
    expected && `[ -d ${shellQuote(expected)} ] || rm -f ./${shellQuote(expected)}`,
    // A command's own tags can bring cgo into the standard library, which only the C linker can link statically.
    command && `GO_EXTLINK_ENABLED=$CGO_ENABLED ${userCommand(command)}`,
    expected &&
      `[ -f ${shellQuote(expected)} ] || ${fail(`build.command left no program at ${expected}; write it there, as with "go build -o ${expected}", or name it in a Procfile`)}`,
    copyFiles(steps),
    ...programs.map((program) => goBuild(modFlag, program, built(program.path))),
    needsStatic &&
      'path' in run &&
      `! ldd ${shellQuote(built(run.path))} 2>/dev/null | grep -q '=>' || ${fail(linked)}`,
    // The slim image has no certificates.
    'command' in run && `install -D -m 644 /etc/ssl/certs/ca-certificates.crt ${OUTPUT}/${CERTIFICATES}`,
    // Clones of private modules are large, and the modules themselves are cached apart.
    `rm -rf /app/${CACHE}/mod/cache/vcs`,
  );
}
