import { architecturesFor } from '../kube/placement.ts';
import { baseRecord, followedName } from '../registry/bases.ts';
import { parseImageName } from '../registry/image-name.ts';
import { isPortable, withLayers, type Image } from '../registry/image.ts';
import { isTerminal } from '../support/errors.ts';
import type { ImageInputs, Order } from './plan.ts';
import type { BuildServices } from './services.ts';

/** A jar can hide native code, and the others compile to it. */
const INTERPRETED = ['node', 'typescript', 'python', 'static'];

/**
 * The image's own layers on the base of each other architecture that may run the function. Empty if they hold native
 * code, or if the base lacks one of those architectures.
 */
export async function onOtherBases(
  { cluster, registry }: BuildServices,
  { fn, signal }: Order,
  { project, keychain, repository, architecture, bases: [base] }: ImageInputs & { bases: string[] },
  image: Image,
): Promise<{ image: Image; base: string }[]> {
  const others = architecturesFor(cluster, fn).filter((one) => one !== architecture);
  const name = base && followedName(base);
  if (others.length === 0 || !name || !INTERPRETED.includes(project.detected.runtime.value)) return [];
  const { repository: source, digest } = parseImageName(base);
  const below = await registry.copyInto(keychain, repository, `${source}@${digest}`, signal);
  const own = image.layers
    .map((layer, index) => ({
      ...layer,
      diffId: image.config.rootfs.diff_ids[index] ?? '',
      isPortable: isPortable(layer),
    }))
    .slice(below.layers.length);
  if (!own.every((layer) => layer.isPortable)) return [];

  const found = [];
  for (const other of others) {
    const pinned = await registry.pinBase(keychain, name, other).catch((error: unknown) => {
      if (!isTerminal(error) || error.type !== 'PlatformMissing') throw error;
    });
    const copy = pinned && (await registry.copyInto(keychain, repository, pinned, signal));
    // A base of one platform answers for any.
    if (!copy || copy.config.architecture !== other) return [];
    found.push({ image: withLayers(copy, own), base: baseRecord(name, pinned) });
  }
  return found;
}
