import { join } from 'node:path';
import { podInputs, specInputs } from '../kube/inputs.ts';
import { kinds } from '../kube/kinds.ts';
import { logTail } from '../kube/logs.ts';
import { buildJobName } from '../kube/names.ts';
import type { Owned, Pod } from '../kube/objects.ts';
import { isOwnedBy, nameTaken, refusal } from '../kube/ownership.ts';
import { isOver } from '../kube/pods.ts';
import { storeLog } from '../kube/stored-logs.ts';
import { isTerminal, problemOf } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import { withScratch } from '../support/scratch.ts';
import type { Step } from '../support/step.ts';
import type { Builder } from './builder.ts';
import { buildFailure, PACKAGES_UNAVAILABLE } from './failure.ts';
import { JobBuilder, lostPod } from './job-builder.ts';
import { BUILD_CONTAINER, buildJob, INPUTS_ANNOTATION, LAYERS_ANNOTATION } from './job.ts';
import { planBuild, type BuildPlan } from './plan.ts';
import { buildsImage } from './runtimes/runtime.ts';
import { installs, type LayerName } from './script.ts';
import type { BuildServices } from './services.ts';

type Images = Partial<Record<LayerName, string>>;

/** Makes sure that the registry has everything of the image but the source layer. Only a cache miss runs a Job. */
export async function buildLayers(services: BuildServices, step: Step): Promise<string> {
  const { cluster, registry, buildSlots } = services;
  const { fn, release, signal } = step;
  const plan = await planBuild(services, step);
  const wanted = Object.entries(plan.tags).filter(([, tag]) => tag) as [LayerName, string][];
  const images: Images = {};
  const find = async (tag: string | undefined): Promise<string | undefined> =>
    tag && !release.spec.rebuild ? registry.find(plan.keychain, tag) : undefined;
  await Promise.all(wanted.map(async ([layer, tag]) => (images[layer] = await find(tag))));

  if (wanted.length > 0 && !images[plan.tags.app ? 'app' : 'deps']) {
    const jobRef = { namespace: fn.metadata.namespace, name: buildJobName(fn.metadata, release.spec.number) };
    const existing = await cluster.kube.get<Owned>(kinds.job, jobRef);
    if (existing && !isOwnedBy(existing, fn)) throw nameTaken(kinds.job, jobRef.name);
    const missing = wanted.map(([layer]) => layer).filter((layer) => !images[layer]);
    const run = async (): Promise<void> => {
      const start = installs(plan.project, missing) ? undefined : (images.cache ?? (await find(plan.seedTag)));
      const manifest = buildJob(services, step, plan, start ?? plan.builder, missing);
      const job = existing ?? (await cluster.kube.create<Owned>(kinds.job, manifest).catch(refusal));
      await runJob(services, step, plan, job, images);
      if (plan.seedTag && images.cache && !start)
        await registry.derive(plan.keychain, images.cache, plan.seedTag, [], signal);
    };
    if (buildSlots.full && !existing) {
      const message = "The build waits for its turn; the chart's buildConcurrency sets how many run at once";
      await services.events.record(fn, { type: 'Normal', reason: 'BuildQueued', message });
    }
    await buildSlots.run(fn.metadata.namespace, signal, run, Boolean(existing));
  }
  return images.app ?? images.deps ?? plan.base;
}

/** True for a transient error after which the Job is of no more use. */
function isSpent(error: unknown): boolean {
  return ['BuildLost', 'BuildWaiting', PACKAGES_UNAVAILABLE].includes(problemOf(error, '').reason);
}

/** Sees a Job through. After a transient error it is left running, for the next attempt to take over. */
async function runJob(services: BuildServices, step: Step, plan: BuildPlan, job: Owned, images: Images): Promise<void> {
  const { kube } = services.cluster;
  const annotations = job.metadata.annotations ?? {};
  const layers = annotations[LAYERS_ANNOTATION]?.split(',') as LayerName[];
  const done = new AbortController();
  const scoped = { ...step, signal: AbortSignal.any([step.signal, done.signal]) };
  let pod: Pod | undefined;
  try {
    if (annotations[INPUTS_ANNOTATION] !== hashOf(plan.tags)) throw lostPod(undefined);
    const { builder, fed } = await JobBuilder.attach(services, scoped, job);
    pod = builder.pod;
    if (!fed) await builder.feed(plan, layers);
    await withScratch(services.settings.workDir, async (dir) => {
      const stored = storeLayers(services, scoped, plan, builder, layers, images, dir);
      // A layer that never came is only a symptom, so the build's own verdict goes first.
      stored.catch(() => undefined);
      await checkExit(services, step, plan, builder);
      await stored;
    });
  } catch (error) {
    if (step.signal.aborted || isTerminal(error)) throw error;
    const current = pod && services.cluster.pods.get(pod.metadata);
    const lost = pod && (!current || isOver(current));
    if (lost || isSpent(error)) await kube.delete(kinds.job, job.metadata);
    throw lost ? lostPod(current) : error;
  } finally {
    done.abort();
  }
  await kube.delete(kinds.job, job.metadata);
}

/** Waits for the build to end, and keeps its log beyond the Job's life. */
async function checkExit(
  { cluster, inputs }: BuildServices,
  { fn, release, attempt, signal }: Step,
  plan: BuildPlan,
  builder: Builder,
): Promise<void> {
  const code = await builder.exitCode();
  // The kubelet serves no log until it has reported the container, which a quick failure can come before.
  const isReported = (): true | undefined =>
    cluster.pods.get(builder.pod.metadata)?.status.phase !== 'Pending' || undefined;
  if (code !== 0) await cluster.until(fn.metadata, signal, isReported);
  const mask = await inputs.mask(fn.metadata.namespace, [...specInputs(fn.spec), ...podInputs({ env: plan.env })]);
  const log = mask(await logTail(cluster.kube, builder.pod.metadata, BUILD_CONTAINER, 5000));
  const failure = code === 0 ? undefined : buildFailure(fn, code, log, attempt, buildsImage(plan.project.recipe));
  if (!failure || isTerminal(failure)) await storeLog(cluster.kube, fn, release.spec.number, 'log', log);
  if (failure) throw failure;
}

/** Pushes each layer onto the image below it, while the build goes on with the next. */
async function storeLayers(
  { registry }: BuildServices,
  { signal }: Step,
  { keychain, tags, base, builder: builderImage, project }: BuildPlan,
  builder: Builder,
  layers: LayerName[],
  images: Images,
  dir: string,
): Promise<void> {
  const store = async (layer: LayerName, below: () => Promise<string>): Promise<void> => {
    const tag = tags[layer];
    if (!tag || !layers.includes(layer) || images[layer]) return;
    const file = join(dir, layer);
    await builder.download(layer, file, !buildsImage(project.recipe));
    images[layer] = buildsImage(project.recipe)
      ? await registry.pushArchive(keychain, file, tag, signal)
      : await registry.derive(keychain, await below(), tag, [`--append=${file}`], signal);
  };
  const deps = store('deps', () => Promise.resolve(base));
  const app = store('app', () => deps.then(() => images.deps ?? base));
  await Promise.all([deps, app, store('cache', () => Promise.resolve(builderImage))]);
}
