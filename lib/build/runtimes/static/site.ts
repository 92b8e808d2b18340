// Serves files with nginx.
import type { Finding } from '../../../../crds/source.ts';
import { joinPaths } from '../../../source/snapshot.ts';
import { lines } from '../../shell.ts';
import type { Start } from '../../start-script.ts';
import { entrypointFile, OUTPUT } from '../runtime.ts';

export interface Site {
  /** Where its build may leave it, as shell patterns. The first with an index.html counts. */
  folders: string[];
  /** True when its own code handles every path, so that one with no file gets index.html. */
  singlePage?: boolean;
  /** The path that its pages expect to be served under. */
  base?: string;
}

export const BUILT_SITE: Site = { folders: ['dist', 'build', 'out', '_site', 'public', '.'] };

/** Follows the build, and ships the site alone. */
export function collectSite({ folders }: Site): string {
  return lines(
    'site=',
    `for folder in ${folders.join(' ')}; do [ -n "$site" ] || [ ! -f "$folder/index.html" ] || site=$folder; done`,
    `[ -n "$site" ] || { echo 'The build left no index.html in ${folders.join(', ')}; build into one of them, or add a start script'; exit 1; }`,
    `tar -c -C "$site" --exclude=node_modules --exclude=.funcflow --exclude=.npmrc . | tar -x -C ${OUTPUT}`,
  );
}

/** `root` is the site's folder in the image, relative to /app. */
export function siteServer(
  { singlePage, base = '' }: Omit<Site, 'folders'>,
  from: string,
  root = '',
): { start: Start; finding: Finding } {
  const prefix = /^\/[\w./-]+$/.test(base) ? joinPaths(base) : '';
  const settings = {
    ROOT: `/app/${root}`,
    REWRITE: prefix ? `rewrite ^/${prefix}(?:/(.*))?$ /$1;` : '',
    MISSING: singlePage ? '/index.html' : '=404',
  };
  const config = entrypointFile('nginx.conf').replace(
    /@(ROOT|REWRITE|MISSING)@/g,
    (_, key: keyof typeof settings) => settings[key],
  );
  return {
    start: { command: 'nginx', exports: [], script: entrypointFile('nginx.sh').replace('@CONFIG@', () => config) },
    finding: { value: `nginx, serving ${singlePage ? 'a single-page app' : 'static files'}`, from },
  };
}
