import type { Services } from '../../activities/services.ts';
import type { FunctionResource } from '../../crds/function.ts';
import { annotations, keyOf, refOf } from '../../lib/kube/names.ts';
import { parseImageName } from '../../lib/registry/image-name.ts';
import { keychainFor } from '../../lib/registry/keychain.ts';
import { rollbackPath } from '../../lib/release/history.ts';
import { releasesOf } from '../../lib/release/serving-state.ts';
import { isTerminal, messageOf } from '../../lib/support/errors.ts';
import { hashOf } from '../../lib/support/hash.ts';
import { KeyedQueue } from '../../lib/support/keyed-queue.ts';

const AFTER_MILLISECONDS = 2000;

/** Tags each Function's serving image and the one that a rollback needs, so that a retention rule can spare them. */
export class ImageMarker {
  readonly #services: Services;
  readonly #queue = new KeyedQueue(
    2,
    (key) => this.#mark(key),
    () => undefined,
  );
  /** By Function: a hash of the tags that are in place. */
  readonly #marked = new Map<string, string>();

  constructor(services: Services) {
    this.#services = services;
  }

  start(): void {
    const { functions } = this.#services.cluster;
    const look = ({ metadata, spec }: FunctionResource): void => {
      if (spec.source ?? metadata.annotations?.[annotations.promotedFrom])
        this.#queue.addAfter(keyOf(metadata), AFTER_MILLISECONDS);
    };
    functions.on('change', look);
    for (const fn of functions.all()) look(fn);
  }

  async #mark(key: string): Promise<void> {
    const { cluster, registry, events, backlog } = this.#services;
    await backlog.untilShort();
    const fn = cluster.functions.get(refOf(key));
    if (!fn?.status.image) return void this.#marked.delete(key);
    // Functions in several clusters and namespaces can share a repository.
    const own = `${fn.metadata.name}-${fn.metadata.uid.slice(0, 8)}`;
    const tags = {
      [`serving-${own}`]: fn.status.image,
      [`rollback-${own}`]: rollbackPath(releasesOf(cluster, fn)).target?.status.image,
    };
    if (this.#marked.get(key) === hashOf(tags)) return;
    try {
      const keychain = await keychainFor(this.#services, fn);
      for (const [tag, image] of Object.entries(tags)) {
        const { repository, digest } = image ? parseImageName(image) : {};
        if (image && repository && digest)
          await registry.open(keychain.forImage(image), repository, AbortSignal.timeout(60_000)).addTag(digest, tag);
      }
    } catch (error) {
      if (!isTerminal(error)) throw error;
      const message = `No tag marks the images in use, so a retention rule could delete them: ${messageOf(error)}`;
      await events.record(fn, { type: 'Warning', reason: 'ImageNotMarked', message });
    }
    this.#marked.set(key, hashOf(tags));
  }
}
