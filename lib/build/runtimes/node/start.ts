import type { Finding } from '../../../../crds/source.ts';
import { notHonoured } from '../../manifest.ts';
import { procfileCommand } from '../../procfile.ts';
import { shellQuote } from '../../shell.ts';
import type { Framework } from './frameworks.ts';
import { firstServer, MAIN_FILES, mainFileCommand, type Clues } from './main-file.ts';
import type { Package } from './package-json.ts';
import { inlineScripts, scriptBody, scriptVariables } from './scripts.ts';

/** These compile on the fly, and most listen on localhost only. */
const DEVELOPMENT_SERVERS = [
  'vite( (dev|serve|preview))?( -|$)',
  '(react-scripts|craco|react-app-rewired|docusaurus|nest|expo)( --\\S+)* start',
  '(next|nuxt|nuxi|astro|vitepress|vinxi|rsbuild|react-router|remix vite:) ?dev',
  '(ng|ember|vue-cli-service|webpack|gatsby) serve',
  'astro preview|gatsby develop|webpack-dev-server|parcel (?!build)|parcel$|(@11ty/)?eleventy --serve',
];
const DEVELOPMENT_SERVER = new RegExp(`(^|&& )(\\w+=\\S* |cross-env |npx |bunx )*(${DEVELOPMENT_SERVERS.join('|')})`);

const BACK_ENDS = /^((src\/)?(server|backend|api)\/(index|server|app|main)|(src\/)?server)\.[cm]?[jt]s$/;

/** Serving the pages alone would look well, and leave the project's API out. */
async function refuseBackEnd({ files }: Clues, { name }: Framework): Promise<void> {
  const candidates = files.paths.filter((path) => BACK_ENDS.test(path));
  const server = await firstServer(files, candidates);
  if (server)
    throw notHonoured(
      `the project has both a site (${name}) and a server (${server}); add a Procfile that starts the server, or set build.runtime to static for the site alone`,
    );
}

/** The command to start with, or `undefined` for a static site and for a project with nothing to run. */
export async function startCommand(clues: Clues, framework?: Framework): Promise<Finding | undefined> {
  const { pkg, files } = clues;
  const procfile = await procfileCommand(files);
  if (procfile) return { ...procfile, value: inlineScripts(procfile.value, pkg) };

  const script = inlineScripts(scriptBody(pkg, 'start') ?? '', pkg);
  const hasProductionForm = Boolean(framework?.site ?? framework?.start);
  // Next.js refuses to start a site that it has exported.
  const isExported = framework?.site && script.startsWith('next start');
  const isReplaced = hasProductionForm && (DEVELOPMENT_SERVER.test(script.slice(0, 1000)) || isExported);
  if (script && !isReplaced) return { value: script, from: 'the start script in package.json' };
  if (framework?.start) return { value: inlineScripts(framework.start, pkg), from: framework.from };
  if (!framework?.site) return mainFileCommand(clues);

  const server = script ? undefined : (files.first('server.js') ?? (await firstServer(files, MAIN_FILES)));
  if (server) return { value: `node ./${server}`, from: server };
  await refuseBackEnd(clues, framework);
  return undefined;
}

/** What `npm start` would set, and what servers need to listen where the Service sends requests. */
export function startExports(pkg: Package, bins: string[], framework?: Framework): string[] {
  return [
    'NODE_ENV="${NODE_ENV:-production}"',
    'FUNC_PORT="${FUNC_PORT:-$PORT}"',
    ...(framework?.start ? ['HOST="${HOST:-0.0.0.0}"', 'NEXT_TELEMETRY_DISABLED=1'] : []),
    `PATH=${shellQuote(bins.join(':'))}:"$PATH"`,
    'NODE_OPTIONS="--require /app/.funcflow/drain.cjs ${NODE_OPTIONS:-}"',
    ...scriptVariables(pkg, 'start'),
  ];
}
