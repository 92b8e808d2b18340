import { posix } from 'node:path';
import { parse } from 'jsonc-parser';
import type { Finding } from '../../../../crds/source.ts';
import type { Files } from '../../files.ts';
import { procfileCommand } from '../../procfile.ts';
import { shellQuote } from '../../shell.ts';
import { DEVELOPMENT_SERVER, type Framework } from './frameworks.ts';
import type { Package } from './package-json.ts';
import { inlineScripts, scriptBody } from './scripts.ts';

export const HANDLER_RUNTIME = 'faas-js-runtime';
export const MAIN_FILES = ['server.js', 'index.js', 'index.mjs', 'index.cjs', 'app.js'];
const SOURCE_FILES = ['src/index.ts', 'src/server.ts', 'src/main.ts', 'src/app.ts', 'index.ts', 'server.ts'];

export interface Clues {
  pkg: Package;
  files: Files;
  framework?: Framework;
  compiles: boolean;
  usesBun: boolean;
}

/** Where the compiler puts a source file. */
async function compiledFile(files: Files, source = 'index.ts'): Promise<string> {
  const config = parse((await files.text('tsconfig.json')) ?? '{}') as
    { compilerOptions?: { outDir?: unknown } } | undefined;
  const folder = config?.compilerOptions?.outDir;
  return posix.join(typeof folder === 'string' ? folder : 'build', posix.basename(source, '.ts') + '.js');
}

/** The main file: as a server if it listens, and as a Knative handler if not. */
async function mainFileCommand({ pkg, files, compiles, usesBun }: Clues): Promise<Finding | undefined> {
  const declared = pkg.main && posix.normalize(pkg.main);
  const source = files.first(...SOURCE_FILES);
  const written = files.first(
    declared ?? '',
    ...MAIN_FILES,
    ...(usesBun && !compiles ? [pkg.module ?? '', ...SOURCE_FILES] : []),
  );
  const main = compiles ? (declared ?? written ?? (await compiledFile(files, source))) : written;
  if (!main) return undefined;
  const code = (await files.text(main)) ?? (await files.text(source ?? '')) ?? '';
  const isServer = main === 'server.js' || /\b(listen|serve)\s{0,8}\(/.test(code);
  const needsBun = usesBun && (main.endsWith('.ts') || code.includes('Bun.'));
  const program = needsBun ? 'bun' : isServer ? 'node' : HANDLER_RUNTIME;
  return {
    value: `${program} ${shellQuote(`./${main}`)}`,
    from: main === declared ? 'main in package.json' : (written ?? source ?? 'tsconfig.json'),
  };
}

/** The command to start with, or `undefined` for a static site and for a project with nothing to run. */
export async function startCommand(clues: Clues): Promise<Finding | undefined> {
  const { pkg, files, framework } = clues;
  const procfile = await procfileCommand(files);
  if (procfile) return { ...procfile, value: inlineScripts(procfile.value, pkg) };

  const script = inlineScripts(scriptBody(pkg, 'start') ?? '', pkg);
  const hasProductionForm = Boolean(framework?.site ?? framework?.start);
  // Next.js refuses to start a site that it has exported.
  const isExported = framework?.site && /^next start/.test(script);
  const isReplaced = hasProductionForm && (DEVELOPMENT_SERVER.test(script.slice(0, 1000)) || isExported);
  if (script && !isReplaced) return { value: script, from: 'the start script in package.json' };
  if (framework?.start)
    return { value: inlineScripts(framework.start, pkg), from: `${framework.name} in package.json` };
  if (framework?.site && (isReplaced || !files.has('server.js'))) return undefined;
  return mainFileCommand(clues);
}

/** What `npm start` would set, and what servers need to listen where the Service sends requests. */
export function startExports({ name, version, config }: Package, bins: string[], framework?: Framework): string[] {
  const fromPackage = {
    name,
    version,
    ...Object.fromEntries(Object.entries(config).map(([key, value]) => [`config_${key}`, value])),
  };
  return [
    'NODE_ENV="${NODE_ENV:-production}"',
    'FUNC_PORT="${FUNC_PORT:-$PORT}"',
    ...(framework ? ['HOST="${HOST:-0.0.0.0}"', 'NEXT_TELEMETRY_DISABLED=1'] : []),
    `PATH=${shellQuote(bins.join(':'))}:"$PATH"`,
    'NODE_OPTIONS="--require /app/.funcflow/drain.cjs ${NODE_OPTIONS:-}"',
    'npm_lifecycle_event=start npm_package_json="$PWD/package.json"',
    ...Object.entries(fromPackage).flatMap(([key, value]) =>
      value && /^\w+$/.test(key) ? `npm_package_${key}=${shellQuote(value)}` : [],
    ),
  ];
}
