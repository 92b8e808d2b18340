// The top of an image: the source unless a builder compiled it, and what starts it.
import { hash } from 'node:crypto';
import { join, posix } from 'node:path';
import { APP_USER } from '../kube/pods.ts';
import type { ImageRepository } from '../registry/image-repository.ts';
import type { Layer } from '../registry/image.ts';
import { compressLayer } from '../registry/layer-file.ts';
import type { Visitor } from '../source/source.ts';
import { hashOf } from '../support/hash.ts';
import { projectFiles, Tar, textFiles } from './archive.ts';
import { fileVersions } from './file-versions.ts';
import type { Project } from './project.ts';
import { START_SCRIPT } from './start-script.ts';

/** A large source is spread over several layers, so that a commit packs, pushes and pulls only those that it touches. */
const LARGE_SOURCE = { files: 500, bytes: 2 * 1024 * 1024, layers: 16 };

/** The public images do not know the user that functions run as, and programs ask for its name and home. */
const ACCOUNTS = {
  passwd: `root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\napp:x:${APP_USER}:${APP_USER}::/tmp:/bin/sh\n`,
  group: `root:x:0:\nnogroup:x:65534:\napp:x:${APP_USER}:\n`,
};

/** Each layer's files. Those of one folder stay together, as they tend to change together. */
function spread({ source }: Project, files: [string, string][]): [string, string][][] {
  const bytes = files.reduce((sum, [path]) => sum + (source.files.get(path)?.size ?? 0), 0);
  if (files.length <= LARGE_SOURCE.files && bytes <= LARGE_SOURCE.bytes) return files.length > 0 ? [files] : [];
  const byFolder = [...Map.groupBy(files, ([path]) => posix.dirname(path))];
  // The top folder changes most often. A node unpacks every layer above a changed one again, so it comes last.
  const placeOf = (folder: string): number =>
    folder === '.' ? LARGE_SOURCE.layers : hash('sha256', folder, 'buffer').readUInt8() % (LARGE_SOURCE.layers - 1);
  return [...Map.groupBy(byFolder, ([folder]) => placeOf(folder))]
    .sort(([a], [b]) => a - b)
    .map(([, folders]) => folders.flatMap(([, inFolder]) => inFolder));
}

/** Packs the layers that the repository is not known to have into `dir`. They are there once `pushed` is over. */
export async function sourceLayers(
  { project, repository, hasOwnBase }: { project: Project; repository: ImageRepository; hasOwnBase: boolean },
  dir: string,
  signal: AbortSignal,
): Promise<{ layers: Layer[]; pushed: Promise<unknown> }> {
  const files = [...fileVersions(project, 'ships')].filter(([path]) => !project.recipe.build || path === START_SCRIPT);
  const parts = spread(project, files).map((part, index) => {
    const paths = part.map(([path]) => path);
    const accounts = paths.includes(START_SCRIPT) && !hasOwnBase ? ACCOUNTS : {};
    const key = hashOf([part, accounts]);
    return { paths, accounts, key, known: repository.knownLayers.get(key), file: join(dir, `source-${index}`) };
  });
  const missing = parts.filter(({ known }) => !known).map((part) => ({ ...part, tar: new Tar() }));
  const tars = new Map(missing.flatMap(({ paths, tar }) => paths.map((path) => [`app/${path}`, tar])));

  async function fill(): Promise<void> {
    const place: Visitor = async (entry) => tars.get(entry.path)?.add(entry);
    await projectFiles('app/', project, missing.map(({ paths }) => paths).flat())(place);
    for (const { accounts, tar } of missing) await textFiles('etc/', accounts)((entry) => tar.add(entry));
  }
  void fill().then(
    () => missing.forEach(({ tar }) => tar.end()),
    (error: Error) => missing.forEach(({ tar }) => tar.end(error)),
  );
  const packed = await Promise.all(
    missing.map(async ({ tar, ...part }) => ({ ...part, layer: await compressLayer(tar.stream, part.file, signal) })),
  );
  const pushes = packed.map(({ layer, file, key }) =>
    repository.pushLayer(layer, file).then(() => repository.knownLayers.set(key, layer)),
  );
  const layers = parts.flatMap(({ known, key }) => known ?? packed.find((one) => one.key === key)?.layer ?? []);
  return { layers, pushed: Promise.all(pushes) };
}
