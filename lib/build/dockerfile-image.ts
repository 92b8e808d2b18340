// The two ends of a Dockerfile's build: buildah's flags, and the image that it leaves as an OCI layout.
import { join } from 'node:path';
import { z } from 'zod';
import { namesUser, userIdOf } from '../registry/image-config.ts';
import { digestText, imageOf, manifestSchema, withSettings, type Image } from '../registry/image.ts';
import { secretSource } from '../registry/keychain.ts';
import { missingOutput, type Builder } from './builder/builder.ts';
import { asTemplate } from './fill-template.ts';
import type { BuildPlan, Order } from './plan.ts';

const index = z.object({
  manifests: z.array(z.object({ digest: digestText, annotations: z.record(z.string(), z.string()).default({}) })),
});

/** Buildah also keeps its layer cache in the registry, unless that would take a credential that it does not have. */
export function buildahFlags(
  { fn, rebuild }: Order,
  { repository, keychain, env }: BuildPlan,
  isFirst: boolean,
): string[] {
  const { source } = keychain.loginFor(repository.name) ?? {};
  const mayCache = isFirst && (!source || source === secretSource(fn.spec.build.secretRef?.name));
  const cache = `${repository.name}${keychain.separator}cache`;
  return [
    ...env.filter(({ valueFrom }) => !valueFrom?.secretKeyRef).map(({ name }) => `--build-arg=${name}`),
    ...(mayCache ? [`--cache-from=${cache}`, `--cache-to=${cache}`] : []),
    ...(rebuild ? ['--no-cache'] : []),
  ];
}

const PRINT_ACCOUNTS = `exec 2>/dev/null
buildah unshare sh -c 'made=$(buildah from --pull-never function); head -c 1000000 "$(buildah mount $made)/etc/passwd"; buildah rm $made >/dev/null'`;

/** The kubelet can tell that a user is not root only from a number. */
async function withUserId(builder: Builder, image: Image): Promise<Image> {
  const config = image.config.config ?? {};
  const id = namesUser(config) && userIdOf(config, await builder.session.run(PRINT_ACCOUNTS));
  return id ? withSettings(image, { User: config.User?.replace(/^[^:]+/, String(id)) }) : image;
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
  const numbered = await withUserId(builder, image);
  return template ? asTemplate(numbered, template) : numbered;
}
