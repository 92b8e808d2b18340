import { posix } from 'node:path';
import type { Detected } from '../../crds/source.ts';
import { withoutPrivileges, withoutSecretValues } from '../kube/privileges.ts';
import { readFuncYaml, type FuncYaml } from '../source/func-yaml.ts';
import { select, type Selection } from '../source/selection.ts';
import { isWithin, joinPaths, type Snapshot } from '../source/snapshot.ts';
import type { Source } from '../source/source.ts';
import { withinDeadline } from '../support/deadline.ts';
import { messageOf, terminal } from '../support/errors.ts';
import { limits } from '../support/limits.ts';
import { cut } from '../support/text.ts';
import type { ProjectFiles } from './file-versions.ts';
import { filesOf, Folder } from './files.ts';
import { funcIgnored, refuseLargeFileStorage } from './ignored.ts';
import { chooseRuntime } from './runtimes/index.ts';
import { buildsImage, type Context, type Recipe } from './runtimes/runtime.ts';
import { START_SCRIPT, startScript } from './start-script.ts';
import { templateOf, type Template } from './template.ts';

/** A source, and how to build it. Paths are relative to /app: the workspace's root, or else the function's folder. */
export interface Project extends ProjectFiles {
  /** Which of the repository's files the source is. */
  selection: Selection;
  /** The function's own folder. */
  folder: string;
  funcYaml?: FuncYaml;
  recipe: Recipe;
  detected: Detected;
  /** Set when a Dockerfile's image can be made without some files' contents. */
  template?: Template;
}

export type Wishes = Pick<Context, 'build' | 'format' | 'images'>;

async function funcYamlOf(source: Source, { projectSecrets = true }: Wishes['build']): Promise<FuncYaml | undefined> {
  const file = source.files.get('func.yaml');
  if (!file || file.isLink) return undefined;
  // The reader refuses by size, so a huge file need not be fetched to be refused.
  const bytes = file.size > limits.manifestSize ? Buffer.alloc(limits.manifestSize) : await source.read('func.yaml');
  try {
    const funcYaml = withinDeadline(() => readFuncYaml(bytes));
    if (funcYaml && projectSecrets) return funcYaml;
    if (funcYaml)
      return {
        ...funcYaml,
        buildEnv: withoutSecretValues(funcYaml.buildEnv) ?? [],
        settings: withoutPrivileges(funcYaml.settings),
      };
  } catch (error) {
    throw terminal('InvalidFuncYaml', messageOf(error));
  }
  throw terminal('InvalidFuncYaml', 'func.yaml takes too long to read; give it fewer keys');
}

/** The files that a function needs, and where its own folder is among them. */
function selectionOf(own: Folder, recipe: Recipe): { selection: Selection; folder: string } {
  if (!recipe.workspace) return { selection: { root: own.path, folders: [''], files: [] }, folder: '' };
  const { root, folders, files, toolFiles, lock } = recipe.workspace;
  const folder = isWithin(root.path, own.path) ? root.relative(own) : '';
  return {
    folder,
    selection: {
      root: root.path,
      folders: [...new Set(buildsImage(recipe) ? folders : [folder, ...folders])],
      files: [...files, ...toolFiles, ...(lock ? [lock.path] : [])],
    },
  };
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
  const [funcYaml, ignored] = await Promise.all([funcYamlOf(ownSource, wishes.build), funcIgnored(filesOf(ownSource))]);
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
  const { selection, folder } = selectionOf(own, recipe);
  const source = workspace ? await select(snapshot, selection) : ownSource;

  const root = workspace?.root ?? own;
  function includes(file: string): boolean {
    const full = root.pathOf(file);
    const isIgnored = isWithin(own.path, full) && !isOwnIncluded(own.path ? posix.relative(own.path, full) : full);
    return !isIgnored && !isWithin('.funcflow', file) && !excluded?.test(file);
  }
  const isToolFile = toolFileTest({ recipe, folder });
  await refuseLargeFileStorage(root, filesOf(source, includes));
  const project: Project = {
    source,
    selection,
    folder,
    funcYaml,
    recipe,
    detected: shortened({
      runtime: finding,
      workspace: workspace && {
        value: selection.folders.map((one) => root.pathOf(one) || '.').join(', ') || '.',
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
  return { ...project, template: templateOf(project) };
}

/** A project with nothing to run is refused, unless the Function says what to run. */
export function requireStart({ recipe: { start } }: Project, hasCommand: boolean): void {
  if (!start || 'program' in start || start.command || hasCommand) return;
  throw terminal('NoEntryPoint', `there is nothing to run; ${start.advice ?? 'add a Procfile'}, or set deploy.command`);
}
