import { posix } from 'node:path';
import type { Artifact } from '../../crds/release.ts';
import { APP_USER } from '../kube/pods.ts';
import {
  BASE_LABELS,
  FORMAT_LABEL,
  onlyPort,
  PROBES_LABEL,
  runsAsNonRoot,
  SETTINGS_LABEL,
  type ImageConfig,
} from '../registry/image-config.ts';
import { withLayers, withSettings, type Image } from '../registry/image.ts';
import { hashOf } from '../support/hash.ts';
import { withScratch } from '../support/scratch.ts';
import { fillTemplate } from './fill-template.ts';
import { onOtherBases } from './other-platforms.ts';
import type { ImageInputs, Order } from './plan.ts';
import type { Project } from './project.ts';
import { buildsImage } from './runtimes/runtime.ts';
import type { BuildServices } from './services.ts';
import { sourceLayers } from './source-layers.ts';
import { RUN_INSTEAD, START_SCRIPT } from './start-script.ts';

type HowToRun = Pick<Artifact, 'format' | 'launcher' | 'drains' | 'replicas' | 'autoscale' | 'settings'>;

function howToRun({ recipe, funcYaml, generated }: Project, own: ImageConfig | undefined): HowToRun {
  const probes = { ...recipe.probes, ...funcYaml?.settings.probes };
  return {
    format: funcYaml?.format ?? recipe.format,
    launcher: START_SCRIPT in generated ? [`/app/${START_SCRIPT}`, RUN_INSTEAD] : undefined,
    drains: recipe.drains,
    replicas: funcYaml?.replicas,
    autoscale: funcYaml?.autoscale,
    settings: { ...funcYaml?.settings, probes, port: own && onlyPort(own) },
  };
}

function labelsOf({ fn, commit }: Order, { recipe }: Project, how: HowToRun, base = ''): Record<string, string> {
  const [name, digest] = base.split('@');
  const all = {
    'org.opencontainers.image.source': fn.spec.source?.git?.url,
    'org.opencontainers.image.revision': commit,
    [BASE_LABELS.name]: name,
    [BASE_LABELS.digest]: digest,
    [FORMAT_LABEL]: how.format,
    [PROBES_LABEL]: recipe.probes && 'knative',
    [SETTINGS_LABEL]: JSON.stringify(how),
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
  services: BuildServices,
  order: Order,
  inputs: ImageInputs & { bases: string[] },
  built: Promise<Image>,
): Promise<Artifact> {
  const { fn, commit, signal } = order;
  const { project, repository, architecture, bases } = inputs;
  const hasOwnBase = Boolean(fn.spec.build.baseImage ?? project.funcYaml?.baseImage);
  return withScratch(services.settings.workDir, async (dir) => {
    const top = sourceLayers({ project, repository, hasOwnBase }, dir, signal);
    top.then(({ pushed }) => pushed).catch(() => undefined);
    const filled = built.then((image) => fillTemplate({ project, repository }, image, dir, signal));
    const [below, { layers, pushed }] = await Promise.all([filled, top]);
    const own = buildsImage(project.recipe) ? (below.config.config ?? {}) : undefined;
    const how = howToRun(project, own);
    const finish = (image: Image, base: string | undefined): Image =>
      withSettings(image, {
        ...startOf(project),
        ...(!(own && runsAsNonRoot(own)) && { User: `${APP_USER}:${APP_USER}` }),
        Labels: labelsOf(order, project, how, base),
      });
    const whole = finish(withLayers(below, layers), bases[0]);
    const others = (await onOtherBases(services, order, inputs, whole)).map(({ image, base }) => finish(image, base));
    // A tag keeps the registry's garbage collection away from an image that a rollback may need.
    const tag = `${(commit ?? 'inline').slice(0, 12)}-${hashOf([whole, ...others]).slice(0, 8)}`;
    const common = { ...how, nonRoot: true, bases };
    return others.length > 0
      ? { ...common, image: await repository.pushIndex([whole, ...others], tag, pushed) }
      : { ...common, image: await repository.pushImage(whole, tag, pushed), architecture };
  });
}
