import type { EnvVar } from '../../crds/fields.ts';
import { parseImageName } from '../clients/image-name.ts';
import { podInputs } from '../clients/inputs.ts';
import type { Keychain } from '../clients/keychain.ts';
import type { Project } from '../clone/project.ts';
import { architectureFor, keychainFor, mergeEnv } from '../environment.ts';
import type { Manifests } from '../runtimes/runtime.ts';
import type { Services } from '../services.ts';
import type { Step } from '../step.ts';
import { unlessAborted } from '../support/batcher.ts';
import { lasting } from '../support/faults.ts';
import { hashOf } from '../support/hash.ts';

/** What a Function's image is made from, and where it goes. */
export interface Target {
  project: Project;
  keychain: Keychain;
  repository: string;
  architecture: string;
}

export type LayerName = 'deps' | 'cache' | 'app';

export interface BuildPlan extends Target {
  base: string;
  builder: string;
  env: EnvVar[];
  /** Where the image that ends in each layer is cached. Its tag is a hash of all its inputs. */
  tags: Partial<Record<LayerName, string>>;
  /** A second tag of the first `cache` that was made. A Job starts on it after the manifests have changed. */
  seedTag?: string;
}

export async function targetOf(services: Services, { fn, release, signal }: Step): Promise<Target> {
  const { namespace, name } = fn.metadata;
  const [project, keychain] = await Promise.all([
    unlessAborted(services.sources.project(fn, release.commit), signal),
    keychainFor(services, fn),
  ]);
  const { repository, tag, digest } = parseImageName(
    fn.spec.build.repository ?? `${services.settings.registry}/${namespace}/${name}`,
  );
  if (tag ?? digest)
    throw lasting('InvalidImageName', 'build.repository has a tag or digest; remove it, as Funcflow makes its own');
  keychain.check('build.repository', repository, 'write');
  return { project, keychain, repository, architecture: architectureFor(services, fn) };
}

export async function planBuild(services: Services, step: Step): Promise<BuildPlan> {
  const { settings, registry, inputs } = services;
  const { fn, release } = step;
  const target = await targetOf(services, step);
  const { project, keychain, repository, architecture } = target;
  const { recipe, source, funcYaml } = project;

  const chosen = recipe.dockerfile ? undefined : (fn.spec.build.baseImage ?? funcYaml?.baseImage);
  if (chosen) keychain.check('build.baseImage', parseImageName(chosen).repository, 'read');
  const pinDefault = (image: string): Promise<string> =>
    registry.pinBase(keychain, image, architecture, release.rebuild);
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
  return { ...target, base, builder, env, tags: { deps, cache, app }, seedTag };
}
