import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Artifact } from '../../crds/release.ts';
import { APP_USER } from '../kube/pods.ts';
import { FORMAT_LABEL, onlyPort, PROBES_LABEL, runsAsNonRoot } from '../registry/image-config.ts';
import { hashOf } from '../support/hash.ts';
import { withScratch } from '../support/scratch.ts';
import type { Step } from '../support/step.ts';
import { projectFiles, tarOf, textFiles, type Contents } from './archive.ts';
import { imageInputsOf, type ImageInputs } from './plan.ts';
import type { Project } from './project.ts';
import { buildsImage } from './runtimes/runtime.ts';
import type { BuildServices } from './services.ts';
import { sign } from './sign.ts';
import { RUN_INSTEAD, START_SCRIPT } from './start-script.ts';

/** crane reads a `key=value` flag that holds a second `=` as CSV, and any other as it stands. */
function labelFlag([key, value]: [string, string]): string {
  return value.includes('=') ? `--label="${key}=${value.replaceAll('"', '""')}"` : `--label=${key}=${value}`;
}

function imageLabels({ fn, release }: Step, { project: { recipe, funcYaml } }: ImageInputs): [string, string][] {
  const all = {
    'org.opencontainers.image.source': fn.spec.source?.git?.url,
    'org.opencontainers.image.revision': release.status.commit,
    [FORMAT_LABEL]: funcYaml?.format ?? recipe.format,
    [PROBES_LABEL]: recipe.probes && 'knative',
  };
  return Object.entries(all).filter((entry): entry is [string, string] => Boolean(entry[1]));
}

/** The public images do not know the user that functions run as, and programs ask for its name and home. */
const ACCOUNTS = {
  passwd: `root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\napp:x:${APP_USER}:${APP_USER}::/tmp:/bin/sh\n`,
  group: `root:x:0:\nnogroup:x:65534:\napp:x:${APP_USER}:\n`,
};

/** The files of the top layer: the source unless a Job compiled it, and what starts it. */
function topLayer(project: Project, hasOwnBase: boolean): Contents[] {
  const { recipe, generated } = project;
  const script = generated[START_SCRIPT];
  const accounts = script && !hasOwnBase ? [textFiles('etc/', ACCOUNTS)] : [];
  if (!recipe.build) return [projectFiles('app/', project, 'ships'), ...accounts];
  return script ? [textFiles('app/', { [START_SCRIPT]: script }), ...accounts] : [];
}

function startFlags({ recipe: { start }, folder }: Project): string[] {
  if (!start) return [];
  if ('program' in start)
    return [
      `--entrypoint=${[start.program, ...(start.args ?? [])].join()}`,
      `--workdir=/app/${folder}`.replace(/\/$/, ''),
    ];
  return [`--entrypoint=/app/${START_SCRIPT}`, '--workdir=/app'];
}

/** Finishes the image: its top layer and its settings. No user's code runs. */
export async function assemble(services: BuildServices, step: Step): Promise<Artifact> {
  const { registry, settings } = services;
  const { fn, release, signal } = step;
  const imageInputs = await imageInputsOf(services, step);
  const { project, keychain, repository, architecture } = imageInputs;
  const { recipe, funcYaml, source, generated } = project;
  const built = release.status.built ?? '';
  const flags = [...imageLabels(step, imageInputs).map(labelFlag), ...startFlags(project)];
  const config = buildsImage(recipe) ? await registry.config(keychain, built, architecture) : undefined;
  if (!config || !runsAsNonRoot(config)) flags.push(`--user=${APP_USER}:${APP_USER}`);

  // A tag keeps the registry's garbage collection away from an image that a rollback may need.
  const tag = `${repository}:${(release.status.commit ?? 'inline').slice(0, 12)}-${hashOf([built, source.tree, generated]).slice(0, 8)}`;
  const contents = topLayer(project, Boolean(fn.spec.build.baseImage ?? funcYaml?.baseImage));
  const image = await withScratch(settings.workDir, async (dir) => {
    if (contents.length > 0) {
      const layer = join(dir, 'source.tar');
      // With the default buffer, each 64 KiB waits for a turn of a busy event loop.
      const file = createWriteStream(layer, { highWaterMark: 8 * 1024 * 1024 });
      await pipeline(tarOf(contents, true), file, { signal });
      flags.push(`--append=${layer}`);
    }
    return registry.derive(keychain, built, tag, flags, signal);
  });
  await sign(services, step, keychain, image);

  const probes = { ...recipe.probes, ...funcYaml?.settings.probes };
  return {
    image,
    architecture,
    nonRoot: true,
    format: funcYaml?.format ?? recipe.format,
    launcher: START_SCRIPT in generated ? [`/app/${START_SCRIPT}`, RUN_INSTEAD] : undefined,
    replicas: funcYaml?.replicas,
    autoscale: funcYaml?.autoscale,
    settings: { ...funcYaml?.settings, probes, port: config && onlyPort(config) },
  };
}
