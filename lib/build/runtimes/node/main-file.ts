// What to run where no script says.
import { posix } from 'node:path';
import type { Finding } from '../../../../crds/source.ts';
import type { Files } from '../../files.ts';
import { shellQuote } from '../../shell.ts';
import type { Package } from './package-json.ts';
import { parseTsconfig } from './tsconfig.ts';

export const HANDLER_RUNTIME = 'faas-js-runtime';
export const MAIN_FILES = ['server.js', 'index.js', 'index.mjs', 'index.cjs', 'app.js'];
const SOURCE_FILES = ['src/index.ts', 'src/server.ts', 'src/main.ts', 'src/app.ts', 'index.ts', 'server.ts'];
/** These count only if they listen. */
const OTHER_SERVERS = ['server.mjs', 'server.cjs', 'app.mjs', 'main.js', 'src/server.js', 'src/index.js', 'src/app.js'];

const LISTENS = /\b(listen|serve)\s{0,8}\(/;
const EXPORTS = /\bexports?\b/;
/** The handler runtime would load such a file, pass its probes, and fail each request. */
const OTHER_HANDLER = /\bexpress\(\)|\bnew (Hono|Koa)\b|\(req(uest)?, ?res(ponse)?[,)]/;

export interface Clues {
  pkg: Package;
  files: Files;
  compiles: boolean;
  usesBun: boolean;
}

/** The first of these files that starts a server. */
export async function firstServer(files: Files, paths: string[]): Promise<string | undefined> {
  for (const path of paths) if (LISTENS.test((await files.text(path)) ?? '')) return path;
  return undefined;
}

/** Where the compiler puts a source file. */
async function compiledFile({ pkg, files }: Clues, source = 'index.ts'): Promise<string> {
  const config = parseTsconfig('tsconfig.json', await files.text('tsconfig.json'));
  const isPlainTsc = !config.extends.length && (pkg.scripts.build ?? 'tsc') === 'tsc';
  const folder = config.compilerOptions?.outDir ?? (isPlainTsc ? posix.dirname(source) : 'build');
  return posix.join(folder, `${posix.basename(source, '.ts')}.js`);
}

function programFor(main: string, code: string, usesBun: boolean): string | undefined {
  if (usesBun && (main.endsWith('.ts') || code.includes('Bun.'))) return 'bun';
  if (main === 'server.js' || LISTENS.test(code) || (code && !EXPORTS.test(code))) return 'node';
  return OTHER_HANDLER.test(code) && !/\b(handle|context)\b/.test(code) ? undefined : HANDLER_RUNTIME;
}

/** The main file: as a Knative handler if it exports one, and as a server if not. */
export async function mainFileCommand(clues: Clues): Promise<Finding | undefined> {
  const { pkg, files, compiles, usesBun } = clues;
  const declared = pkg.main && posix.normalize(pkg.main);
  const source = files.first(...SOURCE_FILES);
  const uncompiled = usesBun && !compiles ? [pkg.module ?? '', ...SOURCE_FILES] : [];
  const written =
    files.first(declared ?? '', ...MAIN_FILES, ...uncompiled) ??
    (compiles ? undefined : await firstServer(files, [...OTHER_SERVERS, ...SOURCE_FILES]));
  const compiled = compiles && files.has('tsconfig.json') ? await compiledFile(clues, source) : 'build/index.js';
  const main = compiles ? (declared ?? written ?? compiled) : written;
  if (!main) return undefined;
  const code = (await files.text(main)) ?? (await files.text(source ?? '')) ?? '';
  const program = programFor(main, code, usesBun);
  const from = main === declared ? 'main in package.json' : (written ?? source ?? 'the build script in package.json');
  return program ? { value: `${program} ${shellQuote(`./${main}`)}`, from } : undefined;
}
