import { fingerprintOf } from '../../../lib/build/fingerprint.ts';
import { LockReader } from '../../../lib/build/locks/reader.ts';
import { inspect, requireStart, type Project, type Wishes } from '../../../lib/build/project.ts';
import { snapshotOf } from '../../../lib/source/snapshot.ts';
import type { Source } from '../../../lib/source/source.ts';
import { baseImages } from '../../../lib/support/base-images.ts';
import { hashOf } from '../../../lib/support/hash.ts';

export type Texts = Record<string, string | Buffer>;
type Options = Wishes['build'] & { path?: string; images?: Wishes['images'] };

export function sourceOf(texts: Texts): Source {
  const contents = new Map(Object.entries(texts).map(([path, text]) => [path, Buffer.from(text)]));
  const files = [...contents].map(
    ([path, bytes]) => [path, { id: hashOf(bytes.toString('latin1')), size: bytes.length, isLink: false }] as const,
  );
  return {
    tree: hashOf(files),
    files: new Map(files),
    read: async (path) => contents.get(path)!,
    async walk(visit) {
      for (const [path, content] of contents) await visit({ path, size: content.length, content });
    },
  };
}

/** Inspects a repository of these files as the operator would, and refuses a project with nothing to run. */
export async function projectOf(
  texts: Texts,
  { path, images = baseImages(), ...build }: Options = {},
): Promise<Project> {
  const project = await inspect(snapshotOf(sourceOf(texts)), path, { build, images });
  requireStart(project, false);
  return project;
}

export function inspectSource(source: Source): Promise<Project> {
  return inspect(snapshotOf(source), '', { build: {}, images: baseImages() });
}

const locks = new LockReader();

/** Differs between two repositories when going from one to the other would release the function. */
export async function fingerprint(texts: Texts, options: Options = {}): Promise<string> {
  return fingerprintOf(await projectOf(texts, options), locks);
}

export function shippedFiles(project: Project): string[] {
  return [...project.source.files.keys()].filter((path) => project.ships(path)).sort();
}
