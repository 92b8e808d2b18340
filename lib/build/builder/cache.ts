// What a builder installed and compiled, as an image that the Function's next builder starts on.
import { join } from 'node:path';
import { withLayers } from '../../registry/image.ts';
import { withScratch } from '../../support/scratch.ts';
import type { KubeServices } from '../../kube/services.ts';
import type { Registry } from '../../registry/registry.ts';
import type { BuildPlan, Order } from '../plan.ts';
import type { Builder } from './builder.ts';
import { packCacheCommand } from './commands.ts';
import { Session } from './session.ts';

const SAVE_MILLISECONDS = 30 * 60_000;
const EARLIER_CACHES = 3;

export interface Cache {
  builder: Builder;
  plan: BuildPlan;
}

/** This build's own cache, else that of a recent release, from which only the difference is installed. */
export async function startImageOf(
  { cluster }: KubeServices,
  { fn, rebuild }: Order,
  plan: BuildPlan,
): Promise<string> {
  const { repository, tags, family } = plan;
  if (!tags.cache || rebuild) return plan.builder;
  const earlier = cluster.releases
    .of(fn.metadata)
    .sort((a, b) => b.spec.number - a.spec.number)
    .flatMap(({ status: { cache } }) => (cache?.startsWith(`cache-${family}-`) ? cache : []));
  const candidates = [...new Set([tags.cache, ...earlier])].slice(0, EARLIER_CACHES + 1);
  const found = await Promise.all(candidates.map((tag) => repository.find(tag)));
  return found.find(Boolean)?.pinned ?? plan.builder;
}

/** It has a session of its own, so that a new build need not wait for it. */
export async function saveCache(
  { cluster, registry, settings }: KubeServices & { registry: Registry },
  { builder, plan }: Cache,
  replace: boolean,
): Promise<void> {
  const { keychain, tags, key } = plan;
  const signal = AbortSignal.timeout(SAVE_MILLISECONDS);
  const repository = registry.open(keychain, plan.repository.name, signal);
  if (!tags.cache || (!replace && (await repository.find(tags.cache)))) return;
  const session = new Session(cluster.kube, builder.pod.metadata);
  const tag = tags.cache;
  await withScratch(settings.workDir, async (dir) => {
    const file = join(dir, 'cache');
    await session.run(packCacheCommand(key));
    const layer = await builder.download(`cache-${key}`, file, session);
    if (!layer) return;
    const below = await registry.copyInto(keychain, repository, plan.builder, signal);
    await repository.pushImage(withLayers(below, [layer]), tag, repository.pushLayer(layer, file));
  }).finally(() => session.close());
}
