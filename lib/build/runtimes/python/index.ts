import { parse } from 'smol-toml';
import { z } from 'zod';
import type { Format } from '../../../crds/request.ts';
import { messageOf, terminal } from '../../support/errors.ts';
import { KNATIVE_PROBES } from '../../support/probes.ts';
import {
  entrypointFile,
  procfileCommand,
  START_SCRIPT,
  startScript,
  type Files,
  type Recipe,
  type Runtime,
} from './runtime.ts';

const pyproject = z.object({
  project: z
    .object({ dependencies: z.array(z.string()).default([]), dynamic: z.array(z.string()).default([]) })
    .optional(),
  tool: z.object({ poetry: z.object({ dependencies: z.unknown().optional() }).optional() }).optional(),
});

const MAIN_FILES = ['main.py', 'app.py', 'server.py'];
const FUNCTION_PACKAGE = /^(src\/)?function\/.*\.py$/;
const REQUIREMENTS = '.funcflow/requirements.txt';
const PIP =
  'PYTHONUSERBASE="$PWD/.funcflow/python" python3 -m pip install --user --no-warn-script-location --no-cache-dir';

/** What pyproject.toml requires, or `undefined` when only its build backend can tell. */
async function declaredRequirements(files: Files): Promise<string[] | undefined> {
  const text = (await files.text('pyproject.toml')) ?? '';
  try {
    const { project, tool } = pyproject.parse(parse(text));
    const opaque = project ? project.dynamic.includes('dependencies') : tool?.poetry?.dependencies;
    return opaque ? undefined : (project?.dependencies ?? []);
  } catch (error) {
    throw terminal(
      'InvalidSource',
      `pyproject.toml is not valid (${messageOf(error).split('\n')[0]}); mend it and commit`,
    );
  }
}

async function usesCloudEvents(files: Files): Promise<boolean> {
  const modules = files.paths.filter((path) => FUNCTION_PACKAGE.test(path)).slice(0, 20);
  const code = await Promise.all(modules.map((path) => files.text(path)));
  return code.some((text) => /scope(\[|\.get\()["']event["']/.test(text ?? ''));
}

async function recipe(files: Files, declaredFormat: Format | undefined): Promise<Recipe> {
  const own = await procfileCommand(files);
  const isFunction = !own && (files.has('function/__init__.py') || files.has('src/function/__init__.py'));
  const format = isFunction ? (declaredFormat ?? ((await usesCloudEvents(files)) ? 'cloudevent' : 'http')) : undefined;
  const main = MAIN_FILES.find((path) => files.has(path));
  const command = isFunction ? `python3 .funcflow/serve.py ${format}` : (own ?? (main && `python3 ${main}`));
  if (!command) {
    throw terminal(
      'NoEntryPoint',
      'there is nothing to run; add a package "function" with new() or handle(), a main.py, or a Procfile',
    );
  }
  const exports = [
    'HOME=/tmp',
    'PYTHONUNBUFFERED=1',
    'PYTHONUSERBASE=/app/.funcflow/python',
    'PYTHONPATH="/app:/app/src${PYTHONPATH:+:$PYTHONPATH}"',
    'PATH="/app/.funcflow/python/bin:$PATH"',
    'LISTEN_ADDRESS="${LISTEN_ADDRESS:-[::]:$PORT}"',
  ];

  // requirements.txt is the pinned form of pyproject.toml wherever a project has both.
  const listed = (await files.text('requirements.txt'))?.split(/\r?\n/).filter((line) => /^\s*[^#\s]/.test(line));
  const declared = listed ?? (await declaredRequirements(files));
  const hashed = declared?.some((line) => line.includes('--hash'));
  const middleware =
    isFunction && !declared?.some((line) => /^func[-_]python\b/i.test(line)) ? "'func-python>=0.8,<0.9'" : '';
  const requirements = (declared ?? ['.']).join('\n');
  // Once one requirement has a hash, pip wants one for each.
  const script =
    hashed && middleware
      ? `${PIP} ${middleware}\n${PIP} -r ${REQUIREMENTS}`
      : `${PIP} -r ${REQUIREMENTS} ${middleware}`;
  const common: Recipe = {
    base: 'python',
    generated: {
      [START_SCRIPT]: startScript(exports, command),
      ...(isFunction && { '.funcflow/serve.py': entrypointFile('serve.py') }),
    },
    entrypoint: `/app/${START_SCRIPT}`,
    probes: isFunction ? KNATIVE_PROBES : undefined,
    format,
  };

  const needsSource = /^\s*(\.|-[recf]|--(requirement|editable|constraint|find-links)|[\w.-]+\/)|\bfile:/m.test(
    requirements,
  );
  if (needsSource) {
    const install = `${PIP} ${listed ? '-r requirements.txt' : '.'} ${middleware}`;
    return { ...common, compile: { script: `${install}\npack app / app` } };
  }
  const manifests = { paths: [], generated: { [REQUIREMENTS]: requirements } };
  return { ...common, dependencies: requirements || middleware ? { manifests, script } : undefined };
}

export const python: Runtime = {
  detect: (files) =>
    ['pyproject.toml', 'requirements.txt', 'function/__init__.py', ...MAIN_FILES].some((path) => files.has(path)),
  recipe,
};
