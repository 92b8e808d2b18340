import { existsSync } from 'node:fs';
import { linkCommands } from './environment.ts';
import { boot } from './host/lifecycle.ts';
import { checkHost } from './host/preflight.ts';
import { BASE_IMAGES } from './images/catalog.ts';
import { ensureLayer, type Layer, type LayerRecipe } from './images/layer.ts';
import { IMAGES, OPERATOR_REPOSITORY, OPERATOR_TAG } from './images/names.ts';
import { operatorBase, operatorCode } from './images/operator.ts';
import { pushImage, type ImageRecipe } from './images/push.ts';
import { installChart, writeValues } from './install.ts';
import { packagePath } from '../bootstrap/package.ts';
import type { Sandbox } from './instance.ts';
import { step } from './progress.ts';
import { ensureTools, run } from './tools.ts';
import { stockVolumes } from './volumes.ts';

interface UpOptions {
  operator?: boolean;
  /** Layers that the caller is about to need. They are made while the cluster and the operator start. */
  layers?: LayerRecipe[];
}

/** Starts the sandbox unless it is running, then brings its images and its operator up to date. */
export async function up(sandbox: Sandbox, { operator = true, layers = [] }: UpOptions = {}): Promise<void> {
  const running = sandbox.liveState() !== undefined && existsSync(sandbox.path('ready'));
  if (!running) await checkHost(sandbox);
  await ensureTools();
  await allSettledOrThrow([start(sandbox, running, operator), ...layers.map((layer) => ensureLayer(layer))]);
}

async function start(sandbox: Sandbox, running: boolean, operator: boolean): Promise<void> {
  await build(['sandbox']);

  const cluster = running ? Promise.resolve() : step('Starting the cluster', () => boot(sandbox));
  await allSettledOrThrow([
    cluster.then(() => linkCommands(sandbox)).then(() => stockVolumes(sandbox)),
    pushBaseImages(sandbox, cluster),
    operator ? pushOperatorImage(sandbox, cluster) : Promise.resolve(),
  ]);
  if (operator) await step('Installing the operator', () => installChart(sandbox));
}

/** Builds what is stale in a checkout. An installed package comes built, and without the build script. */
async function build(targets: string[]): Promise<void> {
  const script = packagePath('src/bootstrap/build.js');
  if (!existsSync(script)) return;
  const { failed, stderr } = await run({ reject: false })`node ${script} ${targets}`;
  if (failed) throw new Error(stderr);
}

function layersOf({ layers }: ImageRecipe): Promise<Layer[]> {
  return Promise.all(layers.map((layer) => ensureLayer(layer)));
}

async function pushBaseImages(sandbox: Sandbox, cluster: Promise<void>): Promise<void> {
  const names = Object.keys(BASE_IMAGES) as (keyof typeof BASE_IMAGES)[];
  const images = await Promise.all(names.map(async (name) => ({ name, layers: await layersOf(BASE_IMAGES[name]) })));
  await cluster;
  await step('Pushing the base images', () =>
    Promise.all(images.map(({ name, layers }) => pushImage(sandbox, IMAGES[name], layers, BASE_IMAGES[name].config))),
  );
}

async function pushOperatorImage(sandbox: Sandbox, cluster: Promise<void>): Promise<void> {
  const base = operatorBase();
  const [layers] = await Promise.all([layersOf(base), step('Building Funcflow', () => build([]))]);
  await cluster;
  // Kept with the sandbox, as each edit makes a new one.
  const code = await ensureLayer(await operatorCode(), sandbox.path('layers'));
  const reference = `${OPERATOR_REPOSITORY}:${OPERATOR_TAG}`;
  writeValues(sandbox, await pushImage(sandbox, reference, [...layers, code], base.config));
}

/** Lets every task end before reporting a failure, so that none is still writing when the caller cleans up. */
async function allSettledOrThrow(tasks: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}
