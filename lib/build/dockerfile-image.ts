// The two ends of a Dockerfile's build: buildah's flags, and the image that it leaves as an OCI layout.
import { join } from 'node:path';
import { z } from 'zod';
import { digestText, imageOf, manifestSchema, type Image } from '../registry/image.ts';
import { missingOutput, type Builder } from './builder/builder.ts';
import { asTemplate } from './fill-template.ts';
import type { BuildPlan, Order } from './plan.ts';

const index = z.object({
  manifests: z.array(z.object({ digest: digestText, annotations: z.record(z.string(), z.string()).default({}) })),
});

/** Buildah also keeps its layer cache in the registry, unless that would take the operator's credential. */
export function buildahFlags(
  { fn, rebuild }: Order,
  { repository, keychain, env }: BuildPlan,
  isFirst: boolean,
): string[] {
  const mayCache = isFirst && (Boolean(fn.spec.build.secretRef) || !keychain.loginFor(repository.name));
  const cache = `${repository.name}/cache`;
  return [
    ...env.filter(({ valueFrom }) => !valueFrom?.secretKeyRef).map(({ name }) => `--build-arg=${name}`),
    ...(mayCache ? [`--cache-from=${cache}`, `--cache-to=${cache}`] : []),
    ...(rebuild ? ['--no-cache'] : []),
  ];
}

/** Pushes the layers that the repository lacks. */
export async function collectImage(builder: Builder, { repository, template }: BuildPlan, dir: string): Promise<Image> {
  const blob = (digest: string): string => `image/blobs/${digest.replace(':', '/')}`;
  const json = async (name: string): Promise<unknown> => JSON.parse((await builder.bytes(name)).toString());
  const newest = index
    .parse(await json('image/index.json'))
    .manifests.findLast(({ annotations }) => annotations['org.opencontainers.image.ref.name']);
  const manifest = manifestSchema.parse(await json(blob(newest?.digest ?? '')));
  const image = imageOf(manifest, await builder.bytes(blob(manifest.config.digest)));
  await Promise.all(
    [...new Set(image.layers.map(({ digest }) => digest))].map(async (digest, number) => {
      if (await repository.hasBlob(digest)) return;
      const file = join(dir, `layer-${number}`);
      const layer = await builder.download(blob(digest), file);
      if (layer?.digest !== digest) throw missingOutput(digest);
      await repository.pushLayer(layer, file);
    }),
  );
  return template ? asTemplate(image, template) : image;
}
