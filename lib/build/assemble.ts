import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Artifact } from '../../crds/release.ts';
import { APP_USER } from '../kube/pods.ts';
import { FORMAT_LABEL, onlyPort, PROBES_LABEL, runsAsNonRoot } from '../registry/image-config.ts';
import { hashOf } from '../support/hash.ts';
import { withScratch } from '../support/scratch.ts';
import type { Step } from '../support/step.ts';
import { projectFiles, tarOf } from './archive.ts';
import { imageInputsOf, type ImageInputs } from './plan.ts';
import type { BuildServices } from './services.ts';
import { sign } from './sign.ts';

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

/** Finishes the image: the source layer, unless a Job compiled it, and the settings. No user's code runs. */
export async function assemble(services: BuildServices, step: Step): Promise<Artifact> {
  const { registry, settings } = services;
  const { release, signal } = step;
  const imageInputs = await imageInputsOf(services, step);
  const { project, keychain, repository, architecture } = imageInputs;
  const { recipe, funcYaml, source } = project;
  const built = release.status.built ?? '';
  const flags = imageLabels(step, imageInputs).map(labelFlag);
  const config = recipe.dockerfile ? await registry.config(keychain, built, architecture) : undefined;
  if (!config || !runsAsNonRoot(config)) flags.push(`--user=${APP_USER}:${APP_USER}`);
  if (recipe.entrypoint) flags.push(`--entrypoint=${recipe.entrypoint}`, '--workdir=/app');

  // A tag keeps the registry's garbage collection away from an image that a rollback may need.
  const tag = `${repository}:${(release.status.commit ?? 'inline').slice(0, 12)}-${hashOf([built, source.tree, recipe.generated]).slice(0, 8)}`;
  const image = await withScratch(settings.workDir, async (dir) => {
    if (!recipe.compile) {
      const layer = join(dir, 'source.tar');
      // With the default buffer, each 64 KiB waits for a turn of a busy event loop.
      const file = createWriteStream(layer, { highWaterMark: 8 * 1024 * 1024 });
      await pipeline(tarOf([projectFiles('app/', project, recipe.omit)], true), file, { signal });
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
    replicas: funcYaml?.replicas,
    autoscale: funcYaml?.autoscale,
    settings: { ...funcYaml?.settings, probes, port: config && onlyPort(config) },
  };
}
