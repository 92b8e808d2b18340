import { posix } from 'node:path';
import type { Format } from '../../../../crds/request.ts';
import type { Finding } from '../../../../crds/source.ts';
import type { Files } from '../../files.ts';
import { shellQuote } from '../../shell.ts';
import { entrypointFile } from '../runtime.ts';
import type { Django } from './django.ts';
import { findEntry, type Entry } from './main-file.ts';
import { scriptNames, type Pyproject } from './pyproject.ts';

export interface PythonStart {
  finding?: Finding;
  /** Relative to /app. */
  generated?: Record<string, string>;
  format?: Format;
}

const FUNCTION_PACKAGE = /^(src\/)?function\/.*\.py$/;

export function functionPackage(files: Files): string | undefined {
  return files.first('function/__init__.py', 'src/function/__init__.py');
}

export async function startFunction(files: Files, from: string, declared: Format | undefined): Promise<PythonStart> {
  const modules = files.paths.filter((path) => FUNCTION_PACKAGE.test(path)).slice(0, 20);
  const code = await Promise.all(modules.map((path) => files.text(path)));
  const readsEvents = code.some((text) => /scope(\[|\.get\()["']event["']/.test(text ?? ''));
  const format = declared ?? (readsEvents ? 'cloudevent' : 'http');
  return {
    finding: { value: `python3 /app/.funcflow/serve.py ${format}`, from },
    generated: { '.funcflow/serve.py': entrypointFile('serve.py') },
    format,
  };
}

/** The packages are on the PATH already, and the manager is not in the image. */
export function withoutManager({ value, from }: Finding): Finding {
  return { value: value.replace(/\b(uv|poetry|pipenv|pdm) run( --(no-sync|frozen|locked|no-dev))* (?!-)/g, ''), from };
}

function moduleOf(path: string): string {
  return path.replace(/^src\/|(\/__init__)?\.py$/g, '').replaceAll('/', '.');
}

function serverFor(kind: 'asgi' | 'wsgi', target: string, files: Files, isFactory = false): string {
  if (kind === 'asgi') return `uvicorn ${isFactory ? '--factory ' : ''}${shellQuote(target)}`;
  // By default gunicorn takes one request at a time, and kills a worker after 30 s.
  const settings = files.has('gunicorn.conf.py') ? '' : ' --threads=8 --timeout=0';
  return `gunicorn --bind=0.0.0.0:$PORT${settings} ${shellQuote(isFactory ? `${target}()` : target)}`;
}

function startDjango({ manage, needsFileServer }: Django, server: string, files: Files): PythonStart {
  const folder = posix.dirname(manage);
  const kind = server.endsWith('asgi.py') ? 'asgi' : 'wsgi';
  const target = `${moduleOf(posix.relative(folder, server))}:application`;
  const command = serverFor(kind, needsFileServer ? 'funcflow_django:application' : target, files);
  const variable = needsFileServer ? `FUNCFLOW_DJANGO_APP=${shellQuote(target)} ` : '';
  const move = folder === '.' ? '' : `cd ${shellQuote(folder)} && `;
  return {
    finding: { value: `${move}${variable}${command}`, from: manage },
    generated: needsFileServer ? { '.funcflow/modules/funcflow_django.py': entrypointFile('django.py') } : undefined,
  };
}

function commandFor(entry: Entry, files: Files): string {
  if ('name' in entry) {
    const { kind, path, name, isFactory } = entry;
    const folder = /^(?!src\/)(\w+)\/\w+\.py$/.exec(path)?.[1];
    const command = serverFor(kind, `${moduleOf(path)}:${name}`, files, isFactory);
    // A folder that is no package is run from within, by some, and from above by others.
    return folder && !files.has(`${folder}/__init__.py`) ? `PYTHONPATH="$PYTHONPATH:${folder}" ${command}` : command;
  }
  const path = shellQuote(entry.path);
  return entry.kind === 'script' ? `python3 ${path}` : `streamlit run ${path} --server.headless=true`;
}

export async function startApp(files: Files, own: Pyproject, django: Django | undefined): Promise<PythonStart> {
  if (django?.server) return startDjango(django, django.server, files);
  const declared = own.tool.fastapi?.entrypoint;
  if (declared)
    return { finding: { value: serverFor('asgi', declared, files), from: 'tool.fastapi in pyproject.toml' } };
  const entry = await findEntry(files);
  if (entry) return { finding: { value: commandFor(entry, files), from: entry.path } };
  const scripts = scriptNames(own);
  const script = scripts.length === 1 ? scripts[0] : scripts.find((name) => /^(start|serve|server|web)$/.test(name));
  return script ? { finding: { value: shellQuote(script), from: 'scripts in pyproject.toml' } } : {};
}
