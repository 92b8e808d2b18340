// Puts a commit's files into a template, in place of their placeholders.
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { extract, type Header } from 'tar-stream';
import { GROUP } from '../kube/kinds.ts';
import type { ImageRepository } from '../registry/image-repository.ts';
import { withLayerAt, withSettings, type Image, type Layer } from '../registry/image.ts';
import { compressLayer } from '../registry/layer-file.ts';
import { hashOf } from '../support/hash.ts';
import { Tar } from './archive.ts';
import { fileVersions } from './file-versions.ts';
import type { Project } from './project.ts';
import type { Template } from './template.ts';

const MARK_LABEL = `${GROUP}.template`;
const MOST_LAYER_BYTES = 128 * 1024 * 1024;

interface Place {
  project: Project;
  repository: ImageRepository;
}

/** Any worker can then tell a template from a finished image. */
export function asTemplate(image: Image, { mark }: Template): Image {
  return withSettings(image, { Labels: { [MARK_LABEL]: mark } });
}

/** A layer's placeholders by the path of their file, and its other entries. */
async function readLayer(
  gzipped: Buffer,
  mark: string,
): Promise<{ others: [Header, Buffer][]; placeholders: Map<string, Header[]> }> {
  const entries = extract();
  entries.end(await promisify(gunzip)(gzipped, { maxOutputLength: MOST_LAYER_BYTES }));
  const others: [Header, Buffer][] = [];
  const placeholders = new Map<string, Header[]>();
  for await (const entry of entries) {
    const content = await buffer(entry);
    const path = content.toString('utf8', 2, 2 + mark.length) === mark && content.toString('utf8', 2 + mark.length);
    if (path) placeholders.set(path, [...(placeholders.get(path) ?? []), entry.header]);
    else others.push([entry.header, content]);
  }
  return { others, placeholders };
}

async function fillLayer(
  { project, repository }: Place,
  { digest, mark, file }: { digest: string; mark: string; file: string },
  signal: AbortSignal,
): Promise<Layer | undefined> {
  const { others, placeholders } = await readLayer(await repository.smallBlob(digest), mark);
  if (placeholders.size === 0) return undefined;
  const versions = fileVersions(project, 'includes');
  const key = hashOf([digest, [...placeholders.keys()].map((path) => versions.get(path))]);
  const known = repository.knownLayers.get(key);
  if (known) return known;

  const tar = new Tar();
  tar.fillWith(async () => {
    for (const [header, content] of others) await tar.addAs(header, { size: content.length, content });
    await project.source.walk(
      async ({ path, size, content }) => {
        const headers = placeholders.get(path) ?? [];
        const bytes =
          headers.length > 1 && !Buffer.isBuffer(content) ? await buffer(content as AsyncIterable<Buffer>) : content;
        for (const header of headers) await tar.addAs(header, { size, content: bytes });
      },
      [...placeholders.keys()],
    );
  });
  const layer = await compressLayer(tar.stream, file, signal);
  await repository.pushLayer(layer, file);
  repository.knownLayers.set(key, layer);
  return layer;
}

/** Pushes the filled layers. An image that is no template is returned as it is. */
export async function fillTemplate(place: Place, image: Image, dir: string, signal: AbortSignal): Promise<Image> {
  const { ending } = place.project.recipe;
  const { [MARK_LABEL]: mark, ...Labels } = image.config.config?.Labels ?? {};
  if (!ending || !mark) return image;
  // Each step has an entry in the history. Some versions of buildah give WORKDIR a layer.
  const steps = (image.config.history ?? []).slice(-ending.steps) as { empty_layer?: boolean }[];
  const count = Math.max(ending.copies, steps.filter((step) => !step.empty_layer).length);
  let filled: Image = { ...image, config: { ...image.config, config: { ...image.config.config, Labels } } };
  for (const [index, { digest }] of [...image.layers.entries()].slice(-count)) {
    const layer = await fillLayer(place, { digest, mark, file: join(dir, `filled-${index}`) }, signal);
    if (layer) filled = withLayerAt(filled, index, layer);
  }
  return filled;
}
