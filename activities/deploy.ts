import type { ReleaseStatus } from '../crds/release.ts';
import { hasTraffic } from '../lib/release/history.ts';
import { renderPods } from '../lib/release/render.ts';
import { awaitNewPods, saveProgress } from '../lib/release/rollout.ts';
import { healthOf } from '../lib/serving/health.ts';
import { prebuiltArtifact } from '../lib/serving/prebuilt.ts';
import type { Step } from '../lib/support/step.ts';
import { takeTraffic } from './promote.ts';
import type { Services } from './services.ts';
import { requireCurrentSpec } from './step.ts';

/** Starts the release's pods beside the serving ones, and waits until they are ready. */
export async function deploy(services: Services, step: Step): Promise<void> {
  const { fn, release, result } = step;
  if (!release.status.template) {
    if (!release.status.artifact) await requireCurrentSpec(step);
    const artifact = release.status.artifact ?? (await prebuiltArtifact(services, step));
    Object.assign(result, { artifact, image: artifact.image });
    const pods = await renderPods(services, step, artifact);
    if (!release.spec.steps.includes('promote')) return deployWithoutPods(services, step, pods);
    await saveProgress(services, step, pods);
  }
  result.crashes = healthOf(services.cluster, fn, await awaitNewPods(services, step)).crashes;
  // With nothing to pass first, traffic need not wait for Temporal to start the next step.
  const { steps } = release.spec;
  if (steps[steps.indexOf('deploy') + 1] === 'promote' && !hasTraffic(step.release)) {
    await takeTraffic(services, step);
    await services.repairs.run(fn.metadata);
  }
}

/** A first release at zero replicas has nothing to wait for and no traffic to move, so it gets its Service at once. */
async function deployWithoutPods(
  { repairs }: Services,
  { fn, release, result }: Step,
  pods: Partial<ReleaseStatus>,
): Promise<void> {
  Object.assign(result, pods, { weight: 100 });
  const trouble = await repairs.run(fn.metadata, { ...release, status: { ...release.status, ...result } });
  if (trouble?.essential) throw trouble.error;
}
