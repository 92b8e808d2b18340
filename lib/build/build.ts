// Makes everything of an image but its source layers. Only what the registry lacks takes a builder.
import { join } from 'node:path';
import { podInputs, specInputs } from '../kube/inputs.ts';
import { keyOf } from '../kube/names.ts';
import { withLayers, type Image } from '../registry/image.ts';
import { withScratch } from '../support/scratch.ts';
import { missingOutput, type Builder, type BuilderStatus } from './builder/builder.ts';
import { startImageOf, type Cache } from './builder/cache.ts';
import { buildahFlags, collectImage } from './dockerfile-image.ts';
import type { BuildPlan, Order } from './plan.ts';
import { buildsImage } from './runtimes/runtime.ts';
import type { Work } from './script.ts';
import type { BuildServices } from './services.ts';

/** Each change of dependencies adds a layer. Past this many, they are packed as one again. */
const DEPENDENCY_LAYERS = 10;

const QUEUED = {
  reason: 'BuildQueued',
  message: "The build waits for its turn; the chart's buildConcurrency sets how many run at once",
};

export interface Built {
  /** `undefined` when the build failed. */
  image?: Image;
  /** Gives the image by digest, once it has its tag. */
  stored?: Promise<string>;
  /** Only when a builder ran. */
  run?: { code: number; log: string; cache: Cache };
}

type Found = Image & { pinned: string };

interface Start {
  base: Promise<Image>;
  deps?: Found;
}

export async function buildLayers(services: BuildServices, order: Order, plan: BuildPlan): Promise<Built> {
  const { registry, builders, buildSlots, events, waits } = services;
  const { fn, signal } = order;
  const { repository, keychain, tags, project } = plan;
  const find = async (tag: string | undefined): Promise<Found | undefined> =>
    tag && !order.rebuild ? repository.find(tag) : undefined;
  const [deps, app] = await Promise.all([find(tags.deps), find(tags.app)]);
  const copyBase = (): Promise<Found> => registry.copyInto(keychain, repository, plan.base, signal);
  const known = tags.app ? app : tags.deps ? deps : await copyBase();
  if (known) return { image: known, stored: Promise.resolve(known.pinned) };

  const isWarm = Boolean(builders.jobOf(fn));
  if (buildSlots.isFullFor(fn.metadata.namespace)) {
    waits.begin(keyOf(fn.metadata), QUEUED);
    await events.record(fn, { type: 'Normal', ...QUEUED });
  }
  const endWait = (): void => waits.end(keyOf(fn.metadata), QUEUED);
  const run = (): Promise<Built> => {
    endWait();
    const base = deps ? Promise.resolve(deps) : buildsImage(project.recipe) ? undefined : copyBase();
    // A registry that refuses a push says so before a pod has started for nothing. The base is copied meanwhile.
    const startImage = async (): Promise<string> =>
      (await Promise.all([startImageOf(services, order, plan), deps ?? (base && repository.tryPush())]))[0];
    base?.catch(() => undefined);
    return builders.use(order, plan, startImage, (builder, status) =>
      withScratch(services.settings.workDir, (dir) =>
        runBuild(services, order, plan, { builder, status, dir }, base && { base, deps }),
      ),
    );
  };
  return buildSlots.run(fn.metadata.namespace, signal, run, isWarm && order.resumes).finally(endWait);
}

async function workFor(order: Order, plan: BuildPlan, status: BuilderStatus, start: Start | undefined): Promise<Work> {
  const { tags, installKey, project, repository } = plan;
  const { install, build } = project.recipe;
  const packs = Boolean(tags.deps && !start?.deps);
  const mayAdd = packs && /^deps-\w+$/.test(status.shipped) && (!install || install.inPlace);
  const [shipped, base] = mayAdd ? await Promise.all([repository.find(status.shipped), start?.base]) : [];
  const hasRoom = shipped && base && shipped.layers.length - base.layers.length < DEPENDENCY_LAYERS;
  return {
    installs: Boolean(install) && (packs || status.installed !== installKey),
    hasInstall: status.installed !== '',
    packs,
    packsOver: hasRoom ? status.shipped : undefined,
    builds: Boolean(build),
    flags: buildsImage(project.recipe) ? buildahFlags(order, plan, status.source === '') : [],
  };
}

/** Pushes each layer while the build goes on with the next. */
async function runBuild(
  { settings, inputs }: BuildServices,
  order: Order,
  plan: BuildPlan,
  { builder, status, dir }: { builder: Builder; status: BuilderStatus; dir: string },
  start: Start | undefined,
): Promise<Built> {
  const { fn } = order;
  const { repository, tags } = plan;
  const pushes: Promise<unknown>[] = [];
  const meanwhile = <T>(work: Promise<T>): Promise<T> => (work.catch(() => undefined), work);

  async function addLayer(name: 'deps' | 'app', below: Image): Promise<Image | undefined> {
    const layer = await builder.download(name, join(dir, name));
    if (layer) pushes.push(meanwhile(repository.pushLayer(layer, join(dir, name))));
    return layer && withLayers(below, [layer]);
  }

  async function dependencies({ base, deps }: Start): Promise<Image | undefined> {
    if (deps ?? !tags.deps) return base;
    const over = await builder.dependenciesPacked();
    const below = over ? await repository.find(over) : await base;
    return below && ((await addLayer('deps', below)) ?? (over ? below : undefined));
  }

  const mask = meanwhile(inputs.mask(fn.metadata.namespace, [...specInputs(fn.spec), ...podInputs({ env: plan.env })]));
  if (status.verdict !== 'same') await builder.start(plan, await workFor(order, plan, status, start), status, settings);
  const deps = start && (await dependencies(start));
  const tag = (image: Image, name: string): Promise<string> =>
    meanwhile(repository.pushImage(image, name, Promise.all(pushes)));
  const depsStored = deps && tags.deps && !start.deps ? tag(deps, tags.deps) : undefined;
  const { code, log } = await builder.ended();
  const run = { code, log: (await mask)(log), cache: { builder, plan } };
  if (code !== 0) return depsStored ? depsStored.then(() => ({ run })) : { run };

  const image = !start ? await collectImage(builder, plan, dir) : deps && tags.app ? await addLayer('app', deps) : deps;
  const stored = image && (tags.app ? tag(image, tags.app) : depsStored);
  if (!stored) throw missingOutput('a layer');
  await Promise.all(pushes);
  return { image, stored: meanwhile(Promise.all([stored, depsStored]).then(([pinned]) => pinned)), run };
}
