// Finds the module that holds a web app, and says how to serve it.
import type { Files } from '../../files.ts';

export const MAIN_FILES = ['main.py', 'app.py', 'server.py'];
const NAMES = ['main', 'app', 'server', 'wsgi', 'asgi', 'application', 'api', 'index', 'hello', 'run', 'streamlit_app'];
const FILES_READ = 40;

const ASGI = /\b(FastAPI|Starlette|Quart|Litestar|FastHTML)\(|^from (fastapi|starlette|quart|litestar)\b/m;
const WSGI = /\b(Flask|Bottle)\(|\bfalcon\.App\(|^from flask\b/m;
const APP =
  /^(\w{1,60})(?::[^=\n]{1,60})? ?= ?(?:\w+\.)?(FastAPI|Starlette|Quart|Litestar|FastHTML|Flask|Bottle|(?:create|make|get|build)_app(?:lication)?)\(/m;
const IMPORTED_APP = /^from [\w.]{1,200} import (app|application)\s{0,8}$/m;
const FACTORY = /^def (create_app|make_app)\(([^),=]*=[^)]*)?\)/m;

export type Entry =
  | { kind: 'script' | 'streamlit'; path: string }
  | { kind: 'asgi' | 'wsgi'; path: string; name: string; isFactory?: boolean };

/** In the order in which they are tried. */
function candidates({ paths }: Files): string[] {
  const ranked = paths.flatMap((path) => {
    const [, folder = '', name = ''] = /^((?:src\/)?(?:\w+\/)?)(\w+)\.py$/.exec(path) ?? [];
    const index = name === '__init__' ? NAMES.length : NAMES.indexOf(name);
    if (!name || /(^|\/)(tests?|examples?|docs|scripts)\//.test(folder) || (index < 0 && folder)) return [];
    return [{ path, rank: index < 0 ? 1000 : (folder ? 100 : 0) + index }];
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ path }) => path);
}

/** Whether running the file does more than a production server would do by importing it. */
function runsItself(code: string): boolean {
  if (/^(\w+\.run|serve|run)\(/m.test(code)) return true;
  const [, block = ''] = code.split(/^if __name__ ?== ?["']__main__["']:/m);
  const calls = block.replace(/#.*/g, '').match(/(?<![\w.])[\w.]+(?=\()/g) ?? [];
  const others = calls.filter(
    (call) => !/^(int|str|bool|print|os\.\w+(\.get)?|(environ\.)?get(env)?|app(lication)?\.run)$/.test(call),
  );
  return others.length > 0 && /0\.0\.0\.0|["']::["']/.test(code) && /PORT|8080/.test(code);
}

export async function findEntry(files: Files): Promise<Entry | undefined> {
  const sources: { path: string; code: string }[] = [];
  for (const path of candidates(files).slice(0, FILES_READ))
    sources.push({ path, code: (await files.text(path)) ?? '' });
  const kindIn = (code: string): 'asgi' | 'wsgi' | undefined =>
    ASGI.test(code) ? 'asgi' : WSGI.test(code) ? 'wsgi' : undefined;
  const projectKind = sources.map(({ code }) => kindIn(code)).find(Boolean);

  for (const { path, code } of sources) {
    if (/^import streamlit\b/m.test(code)) return { kind: 'streamlit', path };
    const name = (APP.exec(code) ?? IMPORTED_APP.exec(code))?.[1];
    const factory = name ? undefined : FACTORY.exec(code)?.[1];
    const kind = kindIn(code) ?? projectKind;
    const isMain = MAIN_FILES.includes(path);
    if (kind && (name ?? factory) && !runsItself(code))
      return { kind, path, name: name ?? factory ?? '', isFactory: Boolean(factory) };
    if (name ?? (isMain && (!projectKind || /__main__|\.run\(|serve/.test(code)))) return { kind: 'script', path };
  }
  const path = files.first(...MAIN_FILES);
  return path ? { kind: 'script', path } : undefined;
}
