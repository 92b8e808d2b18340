import type { Files } from '../../files.ts';

export interface Django {
  manage: string;
  /** The module that exports `application`, as a path. */
  server?: string;
  collectsStaticFiles: boolean;
  /** True for a project that has static files and leaves serving them to a web server. */
  needsFileServer: boolean;
}

const SETTINGS = /(^|\/)settings(\w*|\/\w+)\.py$/;

export async function findDjango(files: Files): Promise<Django | undefined> {
  const manage = files.first('manage.py') ?? files.paths.find((path) => /^[^/]+\/manage\.py$/.test(path));
  const script = manage && (await files.text(manage));
  if (!manage || !script?.includes('django')) return undefined;
  const shallow = files.paths.filter((path) => path.split('/').length <= 4);
  const settingsFiles = shallow.filter((path) => SETTINGS.test(path)).slice(0, 20);
  const settings = (await Promise.all(settingsFiles.map((path) => files.text(path))))
    .join('\n')
    .split('\n')
    .filter((line) => !line.trimStart().startsWith('#'))
    .join('\n');
  const kind = /^ASGI_APPLICATION/m.test(settings) ? 'asgi' : 'wsgi';
  const named = new RegExp(`^${kind.toUpperCase()}_APPLICATION ?= ?["']([\\w.]{1,200})\\.\\w+["']`, 'm').exec(
    settings,
  )?.[1];
  const endings = [...(named ? [`/${named.replaceAll('.', '/')}.py`] : []), '/wsgi.py', '/asgi.py'];
  const hasStaticFiles = settings.includes('django.contrib.staticfiles');
  return {
    manage,
    server: endings.flatMap((ending) => shallow.filter((path) => `/${path}`.endsWith(ending)))[0],
    collectsStaticFiles: hasStaticFiles && /\bSTATIC_ROOT\b|django_(on_)?heroku/.test(settings),
    needsFileServer: hasStaticFiles && !/whitenoise|servestatic|django_(on_)?heroku/i.test(settings),
  };
}
