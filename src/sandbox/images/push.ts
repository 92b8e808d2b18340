import { createHash } from 'node:crypto';
import { link, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inClusterNetwork } from '../environment.ts';
import type { Sandbox } from '../instance.ts';
import { run } from '../tools.ts';
import type { Layer, LayerRecipe } from './layer.ts';

export interface ImageRecipe {
  layers: LayerRecipe[];
  config: { Env?: string[]; Entrypoint?: string[]; Cmd?: string[]; User?: string; WorkingDir?: string };
}

export const PATH = 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

const MANIFEST_TYPE = 'application/vnd.oci.image.manifest.v1+json';

/**
 * Pushes cached layers as an image, and returns its digest. They go to crane as an OCI layout, which names their
 * digests: `crane append` would read and compress every one of them again.
 */
export async function pushImage(
  sandbox: Sandbox,
  reference: string,
  layers: Layer[],
  config: ImageRecipe['config'],
): Promise<string> {
  const layout = await mkdtemp(sandbox.path('layout-'));
  const blobPath = (digest: string): string => join(layout, 'blobs', ...digest.split(':'));
  const addJson = async (mediaType: string, value: object): Promise<Layer['descriptor']> => {
    const content = Buffer.from(JSON.stringify(value));
    const digest = `sha256:${createHash('sha256').update(content).digest('hex')}`;
    await writeFile(blobPath(digest), content);
    return { mediaType, digest, size: content.length };
  };
  try {
    await mkdir(join(layout, 'blobs/sha256'), { recursive: true });
    for (const { file, descriptor } of layers) await link(file, blobPath(descriptor.digest));
    const created = new Date(0).toISOString();
    const manifest = await addJson(MANIFEST_TYPE, {
      schemaVersion: 2,
      mediaType: MANIFEST_TYPE,
      config: await addJson('application/vnd.oci.image.config.v1+json', {
        created,
        os: 'linux',
        architecture: 'amd64',
        config,
        rootfs: { type: 'layers', diff_ids: layers.map(({ diffId }) => diffId) },
        history: layers.map(() => ({ created, created_by: 'funcflow sandbox' })),
      }),
      layers: layers.map(({ descriptor }) => descriptor),
    });
    await writeFile(join(layout, 'oci-layout'), JSON.stringify({ imageLayoutVersion: '1.0.0' }));
    await writeFile(join(layout, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests: [manifest] }));
    const { program, args, env } = inClusterNetwork(sandbox, ['crane', 'push', '--insecure', layout, reference]);
    await run(program, args, { env });
    return manifest.digest;
  } finally {
    await rm(layout, { recursive: true, force: true });
  }
}
