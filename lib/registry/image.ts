// An image as data. Adding a layer or a setting needs no registry.
import { hash } from 'node:crypto';
import { z } from 'zod';
import type { ImageConfig } from './image-config.ts';

const FORMATS = {
  oci: {
    index: 'application/vnd.oci.image.index.v1+json',
    manifest: 'application/vnd.oci.image.manifest.v1+json',
    config: 'application/vnd.oci.image.config.v1+json',
    layer: 'application/vnd.oci.image.layer.v1.tar+gzip',
  },
  docker: {
    index: 'application/vnd.docker.distribution.manifest.list.v2+json',
    manifest: 'application/vnd.docker.distribution.manifest.v2+json',
    config: 'application/vnd.docker.container.image.v1+json',
    layer: 'application/vnd.docker.image.rootfs.diff.tar.gzip',
  },
};
export const MANIFEST_TYPES = [FORMATS.oci.manifest, FORMATS.docker.manifest];
export const INDEX_TYPES = [FORMATS.oci.index, FORMATS.docker.index];

/** Marks a layer that holds no native code. */
const PORTABLE = 'dev.funcflow.portable';

export const digestText = z.string().regex(/^sha256:[a-f0-9]{64}$/);
const descriptor = z.object({
  mediaType: z.string(),
  digest: digestText,
  size: z.int().min(0),
  annotations: z.object({ [PORTABLE]: z.string().optional() }).optional(),
});
export const manifestSchema = z.object({ config: descriptor, layers: z.array(descriptor).max(256) });
export const configSchema = z.looseObject({
  config: z.custom<ImageConfig>().nullish(),
  rootfs: z.looseObject({ diff_ids: z.array(z.string()) }),
  history: z.array(z.unknown()).nullish(),
});

export interface Image {
  format: keyof typeof FORMATS;
  layers: z.infer<typeof descriptor>[];
  config: z.infer<typeof configSchema>;
}

/** A gzipped tar. `diffId` is the digest of the tar itself. */
export interface Layer {
  digest: string;
  size: number;
  diffId: string;
  isPortable?: boolean;
}

export function isPortable({ annotations }: Image['layers'][number]): boolean {
  return annotations?.[PORTABLE] === 'true';
}

export function digestOf(bytes: Buffer): string {
  return `sha256:${hash('sha256', bytes)}`;
}

export function imageOf({ config, layers }: z.infer<typeof manifestSchema>, configBytes: Buffer): Image {
  const format = config.mediaType === FORMATS.docker.config ? 'docker' : 'oci';
  return { format, layers, config: configSchema.parse(JSON.parse(configBytes.toString())) };
}

function describe(format: Image['format'], { digest, size, isPortable: portable }: Layer): Image['layers'][number] {
  return { mediaType: FORMATS[format].layer, digest, size, ...(portable && { annotations: { [PORTABLE]: 'true' } }) };
}

export function withLayers(image: Image, added: Layer[]): Image {
  const { format, layers, config } = image;
  return {
    format,
    layers: [...layers, ...added.map((layer) => describe(format, layer))],
    config: {
      ...config,
      rootfs: { ...config.rootfs, diff_ids: [...config.rootfs.diff_ids, ...added.map(({ diffId }) => diffId)] },
      history: config.history?.length
        ? [...config.history, ...added.map(() => ({ created_by: 'funcflow' }))]
        : undefined,
    },
  };
}

export function withLayerAt(image: Image, index: number, { digest, size, diffId }: Layer): Image {
  const { format, layers, config } = image;
  return {
    format,
    layers: layers.with(index, { mediaType: FORMATS[format].layer, digest, size }),
    config: { ...config, rootfs: { ...config.rootfs, diff_ids: config.rootfs.diff_ids.with(index, diffId) } },
  };
}

export function withSettings(image: Image, settings: ImageConfig): Image {
  const before = image.config.config;
  const config = { ...before, ...settings, Labels: { ...before?.Labels, ...settings.Labels } };
  return { ...image, config: { ...image.config, config } };
}

export function serialize({ format, layers, config }: Image): { mediaType: string; manifest: Buffer; config: Buffer } {
  const types = FORMATS[format];
  const bytes = Buffer.from(JSON.stringify(config));
  const described = { mediaType: types.config, digest: digestOf(bytes), size: bytes.length };
  const manifest = { schemaVersion: 2, mediaType: types.manifest, config: described, layers };
  return { mediaType: types.manifest, manifest: Buffer.from(JSON.stringify(manifest)), config: bytes };
}

export function serializeIndex(images: Image[]): { mediaType: string; manifest: Buffer } {
  const manifests = images.map((image) => {
    const { mediaType, manifest } = serialize(image);
    const { architecture, os, variant } = image.config;
    return { mediaType, digest: digestOf(manifest), size: manifest.length, platform: { architecture, os, variant } };
  });
  const mediaType = FORMATS[images[0]?.format ?? 'oci'].index;
  return { mediaType, manifest: Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, manifests })) };
}
