import { join } from 'node:path';
import { kinds } from '../../crds/kinds.ts';
import { buildJobName, buildLogName, labels } from '../../crds/names.ts';
import { tolerate } from '../clients/kube.ts';
import { logTail } from '../clients/logs.ts';
import type { Owned, Pod } from '../clients/objects.ts';
import { isOwnedBy, nameTaken, ownedBy, refusal } from '../deploy/ownership.ts';
import { podInputs, specInputs } from '../clients/inputs.ts';
import type { Services } from '../services.ts';
import type { Step } from '../step.ts';
import { isLasting } from '../support/faults.ts';
import { hashOf } from '../support/hash.ts';
import { withScratch } from '../support/scratch.ts';
import { Builder, isOver, lostPod } from './builder.ts';
import { buildFailure } from './failure.ts';
import { buildJob, CONTAINER, INPUTS_ANNOTATION, LAYERS_ANNOTATION } from './job.ts';
import { planBuild, type BuildPlan, type LayerName } from './plan.ts';

type Images = Partial<Record<LayerName, string>>;

/** Makes sure that the registry has everything of the image but the source layer. Only a cache miss runs a Job. */
export async function build(services: Services, step: Step): Promise<void> {
  const { cluster, registry, buildSlots } = services;
  const { fn, release, findings, signal } = step;
  const plan = await planBuild(services, step);
  const wanted = Object.entries(plan.tags).filter(([, tag]) => tag) as [LayerName, string][];
  const images: Images = {};
  const find = async (tag: string | undefined): Promise<string | undefined> =>
    tag && !release.rebuild ? registry.find(plan.keychain, tag) : undefined;
  await Promise.all(wanted.map(async ([layer, tag]) => (images[layer] = await find(tag))));

  if (wanted.length > 0 && !images[plan.tags.app ? 'app' : 'deps']) {
    const jobRef = { namespace: fn.metadata.namespace, name: buildJobName(fn.metadata, release.number) };
    const existing = await cluster.kube.get<Owned>(kinds.job, jobRef);
    if (existing && !isOwnedBy(existing, fn)) throw nameTaken(kinds.job, jobRef.name);
    const missing = wanted.map(([layer]) => layer).filter((layer) => !images[layer]);
    const run = async (): Promise<void> => {
      const start = images.cache ?? (await find(plan.seedTag));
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
  findings.built = images.app ?? images.deps ?? plan.base;
}

/** Sees a Job through. After a passing fault it is left running, for the next attempt to take over. */
async function runJob(services: Services, step: Step, plan: BuildPlan, job: Owned, images: Images): Promise<void> {
  const { kube } = services.cluster;
  const annotations = job.metadata.annotations ?? {};
  const layers = annotations[LAYERS_ANNOTATION]?.split(',') as LayerName[];
  const done = new AbortController();
  const scoped = { ...step, signal: AbortSignal.any([step.signal, done.signal]) };
  let pod: Pod | undefined;
  try {
    if (annotations[INPUTS_ANNOTATION] !== hashOf(plan.tags)) throw lostPod(undefined);
    const { builder, fed } = await Builder.attach(services, scoped, job);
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
    if (step.signal.aborted || isLasting(error)) throw error;
    const current = pod && services.cluster.pods.get(pod.metadata);
    const lost = pod
      ? !current || isOver(current)
      : /^Build(Lost|Waiting)$/.test((error as { type?: string }).type ?? '');
    if (lost) await kube.delete(kinds.job, job.metadata);
    throw lost && pod ? lostPod(current) : error;
  } finally {
    done.abort();
  }
  await kube.delete(kinds.job, job.metadata);
}

/** Waits for the build to end, and keeps its log beyond the Job's life. */
async function checkExit(
  { cluster, inputs }: Services,
  { fn, release }: Step,
  plan: BuildPlan,
  builder: Builder,
): Promise<void> {
  const code = await builder.exitCode();
  const mask = await inputs.mask(fn.metadata.namespace, [...specInputs(fn.spec), ...podInputs({ env: plan.env })]);
  const log = mask(await logTail(cluster.kube, builder.pod.metadata, CONTAINER, 5000));
  const metadata = ownedBy(fn, buildLogName(fn.metadata, release.number), {
    [labels.release]: String(release.number),
    [labels.role]: 'log',
  });
  await cluster.kube
    .create(kinds.controllerRevision, { metadata, revision: release.number, data: { log } })
    .catch(tolerate(409));
  if (code !== 0) throw buildFailure(fn, code, log, plan.project.recipe.dockerfile);
}

/** Pushes each layer onto the image below it, while the build goes on with the next. */
async function storeLayers(
  { registry }: Services,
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
    await builder.download(layer, file, !project.recipe.dockerfile);
    images[layer] = project.recipe.dockerfile
      ? await registry.pushArchive(keychain, file, tag, signal)
      : await registry.derive(keychain, await below(), tag, [`--append=${file}`], signal);
  };
  const deps = store('deps', () => Promise.resolve(base));
  const app = store('app', () => deps.then(() => images.deps ?? base));
  await Promise.all([deps, app, store('cache', () => Promise.resolve(builderImage))]);
}
