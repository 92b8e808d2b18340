import type { EnvVar } from '../../crds/fields.ts';
import { podInputs } from '../kube/inputs.ts';
import { architectureFor, mergeEnv } from '../kube/placement.ts';
import { parseImageName } from '../registry/image-name.ts';
import { keychainFor, type Keychain } from '../registry/keychain.ts';
import { unlessAborted } from '../support/batcher.ts';
import { isTerminal, terminal } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import type { Step } from '../support/step.ts';
import { notHonoured } from './manifest.ts';
import type { Project } from './project.ts';
import { buildsImage, type Manifests } from './runtimes/runtime.ts';
import { buildScript, PRELUDE, type LayerName } from './script.ts';
import type { BuildServices } from './services.ts';

/** What a Function's image is made from, and where it goes. */
export interface ImageInputs {
  project: Project;
  keychain: Keychain;
  repository: string;
  architecture: string;
}

export interface BuildPlan extends ImageInputs {
  base: string;
  builder: string;
  nodeImage?: string;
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

/** Pins the images of a build. A default image that is missing is a version that cannot be had. */
async function pinImages(
  { registry }: BuildServices,
  { fn, release }: Step,
  { project, keychain, architecture }: ImageInputs,
): Promise<Pick<BuildPlan, 'base' | 'builder' | 'nodeImage'>> {
  const { recipe, funcYaml, detected } = project;
  const chosen = buildsImage(recipe) ? undefined : (fn.spec.build.baseImage ?? funcYaml?.baseImage);
  if (chosen) keychain.check('build.baseImage', parseImageName(chosen).repository, 'read');
  const pin = (image: string): Promise<string> =>
    image === chosen
      ? registry.pin(keychain, image, architecture)
      : registry.pinBase(keychain, image, architecture, release.spec.rebuild).catch((error: unknown) => {
          if (!detected.version || !isTerminal(error) || error.type !== 'ImageNotFound') throw error;
          const { value, from } = detected.version;
          throw notHonoured(
            `the version ${value}, from ${from}, needs the image ${image}, which does not exist; declare another version, set build.version, or change the chart's runtimes`,
          );
        });
  const { build, run, node } = recipe.images;
  const [base, builder, nodeImage] = await Promise.all([
    pin(chosen ?? run),
    (recipe.install ?? recipe.build) && pin(build),
    node && pin(node),
  ]);
  return { base, builder: builder ?? base, nodeImage };
}

export async function planBuild(services: BuildServices, step: Step): Promise<BuildPlan> {
  const { fn } = step;
  const imageInputs = await imageInputsOf(services, step);
  const { project, repository } = imageInputs;
  const { recipe, source, funcYaml, generated } = project;
  const images = await pinImages(services, step, imageInputs);

  const env = mergeEnv(funcYaml?.buildEnv, fn.spec.build.env);
  const packages = fn.spec.build.packagesSecretRef;
  const read = [...podInputs({ env }), ...(packages ? [`Secret/${packages.name}`] : [])];
  const variables = [env, await services.inputs.fingerprints(fn.metadata.namespace, read, true)];
  // The namespace is in each key, so that tenants who share a repository do not share what their code made.
  const tag = (layer: LayerName | 'seed', ...from: unknown[]): string =>
    `${repository}:${layer}-${hashOf([fn.metadata.namespace, variables, PRELUDE, ...from])}`;
  const contentsOf = (manifests: Manifests | undefined): unknown => [
    manifests?.paths.map((path) => [path, source.files.get(path)?.id]),
    manifests?.generated,
  ];

  const { install, build, environment } = recipe;
  const installed = install && [environment, install.production, install.paths, contentsOf(install.manifests)];
  const built = build && [
    images,
    installed,
    install?.development,
    buildScript(project, ['app']),
    source.tree,
    generated,
    recipe.jobFiles,
  ];
  const hasCache = build && (install ?? build.cache);
  const tags = {
    deps: install?.production
      ? tag('deps', images.base, images.builder, installed)
      : build?.output === 'files-and-libraries'
        ? tag('deps', built)
        : undefined,
    cache:
      hasCache &&
      tag(
        'cache',
        images.builder,
        installed,
        install?.development,
        build.cache?.paths,
        contentsOf(build.cache?.manifests),
      ),
    app: built && tag('app', built),
  };
  const seedTag =
    build?.cache?.outlivesManifests && !install ? tag('seed', images.builder, build.cache.paths) : undefined;
  return { ...imageInputs, ...images, env, tags, seedTag };
}
