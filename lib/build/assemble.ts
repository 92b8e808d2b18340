import { posix } from 'node:path';
import type { Artifact } from '../../crds/release.ts';
import { APP_USER } from '../kube/pods.ts';
import { FORMAT_LABEL, onlyPort, PROBES_LABEL, runsAsNonRoot, type ImageConfig } from '../registry/image-config.ts';
import { withLayers, withSettings, type Image } from '../registry/image.ts';
import { hashOf } from '../support/hash.ts';
import { withScratch } from '../support/scratch.ts';
import { fillTemplate } from './fill-template.ts';
import type { ImageInputs, Order } from './plan.ts';
import type { Project } from './project.ts';
import { buildsImage } from './runtimes/runtime.ts';
import type { BuildServices } from './services.ts';
import { sourceLayers } from './source-layers.ts';
import { RUN_INSTEAD, START_SCRIPT } from './start-script.ts';

function labelsOf({ fn, commit }: Order, { recipe, funcYaml }: Project): Record<string, string> {
  const all = {
    'org.opencontainers.image.source': fn.spec.source?.git?.url,
    'org.opencontainers.image.revision': commit,
    [FORMAT_LABEL]: funcYaml?.format ?? recipe.format,
    [PROBES_LABEL]: recipe.probes && 'knative',
  };
  return Object.fromEntries(Object.entries(all).filter((entry): entry is [string, string] => Boolean(entry[1])));
}

function startOf({ recipe: { start }, folder }: Project): ImageConfig {
  if (!start) return {};
  if (!('program' in start)) return { Entrypoint: [`/app/${START_SCRIPT}`], Cmd: undefined, WorkingDir: '/app' };
  return { Entrypoint: [start.program, ...(start.args ?? [])], Cmd: undefined, WorkingDir: posix.join('/app', folder) };
}

/** Finishes an image with its top layers and its settings, and pushes it. No user's code runs. */
export async function assemble(
  { settings }: BuildServices,
  order: Order,
  { project, repository, architecture }: ImageInputs,
  built: Promise<Image>,
): Promise<Artifact> {
  const { fn, commit, signal } = order;
  const { recipe, funcYaml, generated } = project;
  const hasOwnBase = Boolean(fn.spec.build.baseImage ?? funcYaml?.baseImage);
  const { image, own } = await withScratch(settings.workDir, async (dir) => {
    const top = sourceLayers({ project, repository, hasOwnBase }, dir, signal);
    top.then(({ pushed }) => pushed).catch(() => undefined);
    const filled = built.then((image) => fillTemplate({ project, repository }, image, dir, signal));
    const [below, { layers, pushed }] = await Promise.all([filled, top]);
    const own = buildsImage(recipe) ? (below.config.config ?? {}) : undefined;
    const whole = withSettings(withLayers(below, layers), {
      ...startOf(project),
      ...(!(own && runsAsNonRoot(own)) && { User: `${APP_USER}:${APP_USER}` }),
      Labels: labelsOf(order, project),
    });
    // A tag keeps the registry's garbage collection away from an image that a rollback may need.
    const tag = `${(commit ?? 'inline').slice(0, 12)}-${hashOf([whole.layers, whole.config]).slice(0, 8)}`;
    return { image: await repository.pushImage(whole, tag, pushed), own };
  });

  const probes = { ...recipe.probes, ...funcYaml?.settings.probes };
  return {
    image,
    architecture,
    nonRoot: true,
    format: funcYaml?.format ?? recipe.format,
    launcher: START_SCRIPT in generated ? [`/app/${START_SCRIPT}`, RUN_INSTEAD] : undefined,
    drains: recipe.drains,
    replicas: funcYaml?.replicas,
    autoscale: funcYaml?.autoscale,
    settings: { ...funcYaml?.settings, probes, port: own && onlyPort(own) },
  };
}
