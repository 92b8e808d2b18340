import type { EnvVar } from '../../crds/fields.ts';
import type { FunctionResource } from '../../crds/function.ts';
import { podInputs } from '../kube/inputs.ts';
import { architectureFor, mergeEnv } from '../kube/placement.ts';
import { APP_USER } from '../kube/pods.ts';
import type { KubeServices } from '../kube/services.ts';
import { baseRecord } from '../registry/bases.ts';
import { parseImageName } from '../registry/image-name.ts';
import type { ImageRepository } from '../registry/image-repository.ts';
import { keychainFor, type Keychain } from '../registry/keychain.ts';
import type { Registry } from '../registry/registry.ts';
import { unlessAborted } from '../support/batcher.ts';
import { milliseconds } from '../support/duration.ts';
import { isTerminal, terminal } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import { pinFromImages } from './from-images.ts';
import { notHonoured } from './manifest.ts';
import type { Project } from './project.ts';
import type { Projects } from './projects.ts';
import { buildsImage, type Manifests } from './runtimes/runtime.ts';
import { definitions, keptFolders } from './script.ts';
import type { Template } from './template.ts';

export type PlanServices = KubeServices & { registry: Registry; projects: Projects };

/** What to build. */
export interface Order {
  fn: FunctionResource;
  commit?: string;
  /** The number of a release that is to use no cache. */
  rebuild?: number;
  /** True when base images are to be looked up anew. */
  hasNewBase?: boolean;
  /** True when its builder may be at this build already. */
  resumes?: boolean;
  signal: AbortSignal;
}

/** What a Function's image is made from, and where it goes. */
export interface ImageInputs {
  project: Project;
  keychain: Keychain;
  repository: ImageRepository;
  architecture: string;
}

export interface BuildPlan extends ImageInputs {
  /** As `Artifact.bases`. */
  bases: string[];
  base: string;
  builder: string;
  nodeImage?: string;
  /** Set when the builder makes a template. */
  template?: Template;
  env: EnvVar[];
  /** The user id that a built-in runtime's builder runs as. */
  user: number;
  /** Fingerprints of the Secrets and ConfigMaps that the build can read. */
  inputs: Record<string, string>;
  seconds: number;
  /** The same for all builds that can start from each other's results. */
  family: string;
  installKey: string;
  /** A hash of everything. */
  key: string;
  /** The tag of the image that ends in each layer, which is a hash of all its inputs. */
  tags: { deps?: string; app?: string; cache?: string };
}

export async function imageInputsOf(services: PlanServices, { fn, commit, signal }: Order): Promise<ImageInputs> {
  const [project, keychain] = await Promise.all([
    unlessAborted(services.projects.at(fn, commit), signal),
    keychainFor(services, fn),
  ]);
  const { repository, tag, digest } = parseImageName(fn.spec.build.repository ?? keychain.prefix + fn.metadata.name);
  if (tag ?? digest)
    throw terminal('InvalidImageName', 'build.repository has a tag or digest; remove it, as Funcflow makes its own');
  keychain.check('build.repository', repository, 'write');
  const architecture = architectureFor(services.cluster, fn);
  return { project, keychain, repository: services.registry.open(keychain, repository, signal), architecture };
}

/** Pins the images of a build. A default image that is missing is a version that cannot be had. */
async function pinImages(
  { registry }: PlanServices,
  { fn, rebuild, hasNewBase }: Order,
  { project, keychain, architecture }: ImageInputs,
): Promise<Pick<BuildPlan, 'base' | 'builder' | 'nodeImage' | 'bases'>> {
  const { recipe, funcYaml, detected } = project;
  const chosen = buildsImage(recipe) ? undefined : (fn.spec.build.baseImage ?? funcYaml?.baseImage);
  if (chosen) keychain.check('build.baseImage', parseImageName(chosen).repository, 'read');
  const pin = (image: string): Promise<string> =>
    image === chosen
      ? registry.pin(keychain, image, architecture)
      : registry.pinBase(keychain, image, architecture, Boolean(rebuild ?? hasNewBase)).catch((error: unknown) => {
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
  // A compiled program also holds its compiler's standard library.
  const compiler = recipe.build?.output === 'files' && builder ? [baseRecord(build, builder)] : [];
  return { base, builder: builder ?? base, nodeImage, bases: [baseRecord(chosen ?? run, base), ...compiler] };
}

export async function planBuild(services: PlanServices, order: Order): Promise<BuildPlan> {
  const { metadata, spec } = order.fn;
  const imageInputs = await imageInputsOf(services, order);
  const { project } = imageInputs;
  const { recipe, source, funcYaml, generated } = project;
  const { install, build } = recipe;

  const env = mergeEnv(funcYaml?.buildEnv, spec.build.env);
  const secrets = [spec.build.packagesSecretRef, buildsImage(recipe) ? spec.build.secretRef : undefined];
  const read = [...podInputs({ env }), ...secrets.flatMap((ref) => (ref ? `Secret/${ref.name}` : []))];
  const [images, inputs, froms, user = APP_USER] = await Promise.all([
    pinImages(services, order, imageInputs),
    services.inputs.fingerprints(metadata.namespace, read, true),
    pinFromImages(services.registry, imageInputs, env, Boolean(order.rebuild ?? order.hasNewBase)),
    services.cluster.assignedUsers.of(metadata.namespace),
  ]);
  // An ONBUILD trigger could read any file.
  const template = froms && !froms.haveTriggers ? project.template : undefined;
  const contentsOf = ({ paths = [], generated: made = {} }: Partial<Manifests> = {}): [string, unknown][] => [
    ...paths.map((path): [string, unknown] => [path, source.files.get(path)?.id]),
    ...Object.entries(made),
  ];
  const manifests = contentsOf(install?.manifests);
  // A manager's settings can change any installed file.
  const fixed = install?.inPlace ? manifests.filter(([path]) => !install.inPlace?.test(path)) : [];
  // With the namespace in it, tenants who share a repository do not share what their code made.
  const family = hashOf([metadata.namespace, user, env, inputs, images, definitions(project), fixed]).slice(0, 12);
  const installKey = hashOf([family, manifests]);
  const contents = [template?.key ?? source.tree, froms?.pins];
  const built =
    build && hashOf([installKey, recipe.environment, build, contents, generated, recipe.jobFiles, project.folder]);
  const deps = install?.production ? installKey : build?.output === 'files-and-libraries' ? built : undefined;
  const tags = {
    deps: deps && `deps-${deps}`,
    app: built && `app-${built}`,
    cache:
      keptFolders(project).length > 0
        ? `cache-${family}-${hashOf([installKey, contentsOf(build?.cache?.manifests)])}`
        : undefined,
  };
  const seconds = Math.ceil(milliseconds(spec.build.timeout) / 1000);
  const key = hashOf([tags, order.rebuild]);
  return {
    ...imageInputs,
    ...images,
    ...(buildsImage(recipe) && { bases: froms?.bases ?? [] }),
    template,
    env,
    user,
    inputs,
    seconds,
    family,
    installKey,
    key,
    tags,
  };
}
