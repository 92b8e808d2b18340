import ignore from 'ignore';
import type { FunctionSpec } from '../../crds/function.ts';
import { runtimeName, type RuntimeName } from '../../crds/source.ts';
import { readFuncYaml, type FuncYaml } from '../source/func-yaml.ts';
import type { Source } from '../source/source.ts';
import { withinDeadline } from '../support/deadline.ts';
import { messageOf, terminal } from '../support/errors.ts';
import { inMiB, limits } from '../support/limits.ts';
import { detectRuntime, runtimes } from './runtimes/index.ts';
import type { Files, Recipe } from './runtimes/runtime.ts';

/** A source, and how to build it. */
export interface Project {
  source: Source;
  funcYaml?: FuncYaml;
  recipe: Recipe;
  /** Whether a file takes part in the build. */
  includes(path: string): boolean;
}

function filesOf(source: Source, includes: (path: string) => boolean): Files {
  const has = (path: string): boolean => source.files.get(path)?.isLink === false && includes(path);
  return {
    has,
    paths: [...source.files.keys()].filter(includes),
    async text(path) {
      if (!has(path)) return undefined;
      if ((source.files.get(path)?.size ?? 0) > limits.manifestSize) {
        throw terminal(
          'SourceTooLarge',
          `${path} is over the limit of ${inMiB(limits.manifestSize)} for a file that Funcflow reads; shorten it`,
        );
      }
      return new TextDecoder().decode(await source.read(path));
    },
    bytes: (path) => source.read(path),
  };
}

async function funcYamlOf(source: Source, all: Files): Promise<FuncYaml | undefined> {
  if (!all.has('func.yaml')) return undefined;
  const oversized = (source.files.get('func.yaml')?.size ?? 0) > limits.manifestSize;
  // The reader refuses by size, so a huge file need not be fetched to be refused.
  const bytes = oversized ? Buffer.alloc(limits.manifestSize) : await source.read('func.yaml');
  try {
    const funcYaml = withinDeadline(() => readFuncYaml(bytes));
    if (funcYaml) return funcYaml;
  } catch (error) {
    throw terminal('InvalidFuncYaml', messageOf(error));
  }
  throw terminal('InvalidFuncYaml', 'func.yaml takes too long to read; give it fewer keys');
}

function chooseRuntime(spec: FunctionSpec, funcYaml: FuncYaml | undefined, files: Files): RuntimeName {
  const declared = spec.build.runtime ?? funcYaml?.runtime;
  const chosen = declared
    ? (runtimeName.safeParse(declared).data ?? (files.has('Dockerfile') && 'dockerfile'))
    : detectRuntime(files);
  if (chosen) return chosen;
  const cause = declared
    ? `func.yaml names the runtime "${declared}", which is not built in; add a Dockerfile`
    : 'the folder has no package.json, index.js, pyproject.toml, requirements.txt, go.mod or Dockerfile; add one, or check source.git.path';
  throw terminal('UnknownRuntime', `${cause}. The runtimes are ${runtimeName.options.join(', ')}`);
}

/** The paths that a file's patterns, in .gitignore's syntax, select. */
function matching(file: string, patterns: string, paths: string[]): string[] {
  if (!patterns) return [];
  const found = withinDeadline(() => {
    const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
    return paths.filter((path) => rules.ignores(path));
  });
  if (!found) throw terminal('SourceTooLarge', `${file} takes too long to match; give it fewer patterns`);
  return found;
}

export async function inspect(spec: FunctionSpec, source: Source): Promise<Project> {
  const all = filesOf(source, () => true);
  const [funcYaml, ignoreFile, attributes] = await Promise.all([
    funcYamlOf(source, all),
    all.text('.funcignore'),
    all.text('.gitattributes'),
  ]);
  const ignored = new Set(matching('.funcignore', ignoreFile ?? '', all.paths));
  const includes = (path: string): boolean => !/^\.func(flow)?(\/|$)/.test(path) && !ignored.has(path);
  const files = filesOf(source, includes);
  refuseLargeFileStorage(attributes, files);
  const format = funcYaml?.format ?? spec.invoke?.format;
  const recipe = await runtimes[chooseRuntime(spec, funcYaml, files)].recipe(files, format);
  return { source, funcYaml, recipe, includes };
}

/** Git LFS leaves pointers in the tree. Shipping those in place of the files would be a silently wrong image. */
function refuseLargeFileStorage(attributes: string | undefined, files: Files): void {
  const patterns = [...(attributes ?? '').matchAll(/^([^#\s]\S*)\s.*\bfilter=lfs\b/gm)].map(
    ([, pattern = '']) => pattern,
  );
  const [pointer] = matching('.gitattributes', patterns.join('\n'), files.paths);
  if (pointer) {
    throw terminal(
      'InvalidSource',
      `${pointer} is kept in Git LFS, which Funcflow does not fetch; commit the file itself, or list it in .funcignore`,
    );
  }
}
