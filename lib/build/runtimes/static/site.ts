// Serves files with nginx.
import type { Finding } from '../../../../crds/source.ts';
import { joinPaths } from '../../../source/snapshot.ts';
import { lines } from '../../shell.ts';
import type { Start } from '../../start-script.ts';
import { entrypointFile, OUTPUT } from '../runtime.ts';

export interface Site {
  /** Where its build may leave it, as shell patterns. The first with its page counts. */
  folders: string[];
  /** The page for a path that has no file, in a site whose own code handles every path. */
  fallback?: string;
  /** The path that its pages expect to be served under. */
  base?: string;
}

export const BUILT_SITE: Site = { folders: ['dist', 'build', 'out', '_site', 'public', '.'] };

/** Follows the build, and ships the site alone. */
export function collectSite({ folders, fallback = 'index.html' }: Site): string {
  return lines(
    'site=',
    `for folder in ${folders.join(' ')}; do [ -n "$site" ] || [ ! -f "$folder/${fallback}" ] || site=$folder; done`,
    `[ -n "$site" ] || { echo 'The build left no ${fallback} in ${folders.join(', ')}; build into one of them, or add a start script'; exit 1; }`,
    `tar -c -C "$site" --exclude=node_modules --exclude=.funcflow --exclude=.npmrc . | tar -x -C ${OUTPUT}`,
  );
}

/** `root` is the site's folder in the image, relative to /app. */
export function siteServer(
  { folders, fallback, base = '' }: Partial<Site>,
  from: string,
  root = '',
): { start: Start; finding: Finding } {
  const prefix = /^\/[\w./-]+$/.test(base) ? joinPaths(base) : '';
  const settings = {
    ROOT: `/app/${root}`,
    REWRITE: prefix ? `rewrite ^/${prefix}(?:/(.*))?$ /$1;` : '',
    // nginx adds a folder's slash by a redirect, which relative links need. It would lose the prefix.
    FOLDER: (fallback ?? prefix) ? '$uri/index.html' : '$uri/',
    MISSING: fallback ? `/${fallback}` : '=404',
    // Names that were written by hand only look hashed.
    HASHED: folders && !folders.includes('.') ? '1y' : '-1',
  };
  const config = entrypointFile('nginx.conf').replace(
    /@(ROOT|REWRITE|FOLDER|MISSING|HASHED)@/g,
    (_, key: keyof typeof settings) => settings[key],
  );
  return {
    start: { command: 'nginx', exports: [], script: entrypointFile('nginx.sh').replace('@CONFIG@', () => config) },
    finding: { value: `nginx, serving ${fallback ? 'a single-page app' : 'static files'}`, from },
  };
}
