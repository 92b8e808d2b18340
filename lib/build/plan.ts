import type { EnvVar } from '../../crds/fields.ts';
import { podInputs } from '../kube/inputs.ts';
import { architectureFor, mergeEnv } from '../kube/placement.ts';
import { parseImageName } from '../registry/image-name.ts';
import { keychainFor, type Keychain } from '../registry/keychain.ts';
import { unlessAborted } from '../support/batcher.ts';
import { terminal } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import type { Step } from '../support/step.ts';
import type { Project } from './project.ts';
import type { Manifests } from './runtimes/runtime.ts';
import type { BuildServices } from './services.ts';

/** What a Function's image is made from, and where it goes. */
export interface ImageInputs {
  project: Project;
  keychain: Keychain;
  repository: string;
  architecture: string;
}

export type LayerName = 'deps' | 'cache' | 'app';

export interface BuildPlan extends ImageInputs {
  base: string;
  builder: string;
  env: EnvVar[];
  /** Where the image that ends in each layer is cached. Its tag is a hash of all its inputs. */
  tags: Partial<Record<LayerName, string>>;
  /** A second tag of the first `cache` that was made. A Job starts on it after the manifests have changed. */
  seedTag?: string;
}

export async function imageInputsOf(services: BuildServices, { fn, release, signal }: Step): Promise<ImageInputs> {
  const { namespace, name } = fn.metadata;
  const [project, keychain] = await Promise.all([
    unlessAborted(services.projects.at(fn, release.status.commit), signal),
    keychainFor(services, fn),
  ]);
  const { repository, tag, digest } = parseImageName(
    fn.spec.build.repository ?? `${services.settings.registry}/${namespace}/${name}`,
  );
  if (tag ?? digest)
    throw terminal('InvalidImageName', 'build.repository has a tag or digest; remove it, as Funcflow makes its own');
  keychain.check('build.repository', repository, 'write');
  return { project, keychain, repository, architecture: architectureFor(services.cluster, fn) };
}

export async function planBuild(services: BuildServices, step: Step): Promise<BuildPlan> {
  const { settings, registry, inputs } = services;
  const { fn, release } = step;
  const imageInputs = await imageInputsOf(services, step);
  const { project, keychain, repository, architecture } = imageInputs;
  const { recipe, source, funcYaml } = project;

  const chosen = recipe.dockerfile ? undefined : (fn.spec.build.baseImage ?? funcYaml?.baseImage);
  if (chosen) keychain.check('build.baseImage', parseImageName(chosen).repository, 'read');
  const pinDefault = (image: string): Promise<string> =>
    registry.pinBase(keychain, image, architecture, release.spec.rebuild);
  const base = await (chosen ? registry.pin(keychain, chosen, architecture) : pinDefault(settings.images[recipe.base]));
  const builder = recipe.compile?.builder ? await pinDefault(settings.images[recipe.compile.builder]) : base;

  const env = mergeEnv(funcYaml?.buildEnv, fn.spec.build.env);
  const variables = [env, await inputs.fingerprints(fn.metadata.namespace, podInputs({ env }), true)];
  // The namespace is in each key, so that tenants who share a repository do not share what their code made.
  const tag = (layer: LayerName | 'seed', ...from: unknown[]): string =>
    `${repository}:${layer}-${hashOf([fn.metadata.namespace, variables, ...from])}`;
  const contentsOf = ({ paths, generated }: Manifests): unknown => [
    paths.map((path) => [path, source.files.get(path)?.id]),
    generated,
  ];
  const { dependencies, compile } = recipe;
  const deps = dependencies && tag('deps', base, dependencies.script, contentsOf(dependencies.manifests));
  const cache =
    compile?.cache &&
    tag('cache', builder, compile.cache.before, compile.cache.after, contentsOf(compile.cache.manifests));
  const app = compile && tag('app', base, builder, deps, compile.script, source.tree, recipe.generated);
  const seedTag = compile?.cache?.outlivesManifests ? tag('seed', builder, compile.script) : undefined;
  return { ...imageInputs, base, builder, env, tags: { deps, cache, app }, seedTag };
}
