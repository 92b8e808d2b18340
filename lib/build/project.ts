import { posix } from 'node:path';
import type { Detected } from '../../crds/source.ts';
import { readFuncYaml, type FuncYaml } from '../source/func-yaml.ts';
import { select } from '../source/selection.ts';
import { isWithin, joinPaths, type Snapshot } from '../source/snapshot.ts';
import type { Source } from '../source/source.ts';
import { withinDeadline } from '../support/deadline.ts';
import { messageOf, terminal } from '../support/errors.ts';
import { limits } from '../support/limits.ts';
import { cut } from '../support/text.ts';
import { filesOf, Folder } from './files.ts';
import { funcIgnored, refuseLargeFileStorage } from './ignored.ts';
import { chooseRuntime } from './runtimes/index.ts';
import { buildsImage, type Context, type Recipe } from './runtimes/runtime.ts';
import { START_SCRIPT, startScript } from './start-script.ts';

/** A source, and how to build it. Paths are relative to /app: the workspace's root, or else the function's folder. */
export interface Project {
  source: Source;
  /** The function's own folder. */
  folder: string;
  funcYaml?: FuncYaml;
  recipe: Recipe;
  detected: Detected;
  /** Files added to the source. */
  generated: Record<string, string>;
  /** Whether a file takes part in the build. */
  includes(path: string): boolean;
  /** Whether it is in the image too. */
  ships(path: string): boolean;
}

export type Wishes = Pick<Context, 'build' | 'format' | 'images'>;

async function funcYamlOf(source: Source): Promise<FuncYaml | undefined> {
  const file = source.files.get('func.yaml');
  if (!file || file.isLink) return undefined;
  // The reader refuses by size, so a huge file need not be fetched to be refused.
  const bytes = file.size > limits.manifestSize ? Buffer.alloc(limits.manifestSize) : await source.read('func.yaml');
  try {
    const funcYaml = withinDeadline(() => readFuncYaml(bytes));
    if (funcYaml) return funcYaml;
  } catch (error) {
    throw terminal('InvalidFuncYaml', messageOf(error));
  }
  throw terminal('InvalidFuncYaml', 'func.yaml takes too long to read; give it fewer keys');
}

/** The files of a workspace that a function needs, and where its own folder is among them. */
async function workspaceSource(
  snapshot: Snapshot,
  own: Folder,
  recipe: Recipe,
): Promise<{ source: Source; folder: string; taken: string[] } | undefined> {
  const { workspace } = recipe;
  if (!workspace) return undefined;
  const { root, folders, files, toolFiles, lock } = workspace;
  const folder = isWithin(root.path, own.path) ? root.relative(own) : '';
  const taken = [...new Set(buildsImage(recipe) ? folders : [folder, ...folders])];
  const source = await select(snapshot, root.path, taken, [...files, ...toolFiles, ...(lock ? [lock.path] : [])]);
  return { source, folder, taken };
}

/** True for a file that is there only for the tools: it is neither shipped nor a reason for a release. */
export function toolFileTest({
  recipe: { workspace },
  folder,
}: Pick<Project, 'recipe' | 'folder'>): (path: string) => boolean {
  if (!workspace) return () => false;
  const { toolFiles, files, folders, lock } = workspace;
  const taken = (path: string): boolean =>
    files.includes(path) || [folder, ...folders].some((one) => isWithin(one, path));
  const paths = new Set([...toolFiles, ...(lock ? [lock.path] : [])].filter((path) => !taken(path)));
  return (path) => paths.has(path);
}

function shortened(detected: Detected): Detected {
  const entries = Object.entries(detected).filter(([, finding]) => finding);
  return Object.fromEntries(
    entries.map(([name, { value, from }]) => [name, { value: cut(value, 300), from: cut(from, 200) }]),
  ) as Detected;
}

/** Decides how to build the function in a folder of a repository. */
export async function inspect(snapshot: Snapshot, path: string | undefined, wishes: Wishes): Promise<Project> {
  const own = new Folder(snapshot, joinPaths(path ?? ''));
  const ownSource = await snapshot.source(own.path);
  const [funcYaml, ignored] = await Promise.all([funcYamlOf(ownSource), funcIgnored(filesOf(ownSource))]);
  const isOwnIncluded = (file: string): boolean => !/^\.func(flow)?(\/|$)/.test(file) && !ignored.has(file);
  const context: Context = {
    files: filesOf(ownSource, isOwnIncluded),
    folder: own,
    build: { ...wishes.build, baseImage: wishes.build.baseImage ?? funcYaml?.baseImage },
    format: funcYaml?.format ?? wishes.format,
    images: wishes.images,
  };
  const { runtime, finding } = await chooseRuntime(context, funcYaml?.runtime);
  const recipe = await runtime.recipe(context);
  const { workspace, start, excluded, unshipped } = recipe;
  const { source = ownSource, folder = '', taken } = (await workspaceSource(snapshot, own, recipe)) ?? {};

  const root = workspace?.root ?? own;
  function includes(file: string): boolean {
    const full = root.pathOf(file);
    const isIgnored = isWithin(own.path, full) && !isOwnIncluded(own.path ? posix.relative(own.path, full) : full);
    return !isIgnored && !isWithin('.funcflow', file) && !excluded?.test(file);
  }
  const isToolFile = toolFileTest({ recipe, folder });
  await refuseLargeFileStorage(root, filesOf(source, includes));
  return {
    source,
    folder,
    funcYaml,
    recipe,
    detected: shortened({
      runtime: finding,
      workspace: workspace && {
        value: taken?.map((one) => root.pathOf(one) || '.').join(', ') || '.',
        from: workspace.from,
      },
      ...recipe.detected,
    }),
    generated: {
      ...recipe.generated,
      ...(start && !('program' in start) && { [START_SCRIPT]: startScript(start, folder) }),
    },
    includes,
    ships: (file) => includes(file) && !unshipped?.test(file) && !isToolFile(file),
  };
}

/** A project with nothing to run is refused, unless the Function says what to run. */
export function requireStart({ recipe: { start } }: Project, hasCommand: boolean): void {
  if (!start || 'program' in start || start.command || hasCommand) return;
  throw terminal('NoEntryPoint', `there is nothing to run; ${start.advice ?? 'add a Procfile'}, or set deploy.command`);
}
