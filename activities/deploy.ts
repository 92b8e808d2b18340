import { renderPods } from '../lib/release/render.ts';
import { awaitReadyPods, saveProgress } from '../lib/release/rollout.ts';
import { healthOf } from '../lib/serving/health.ts';
import { prebuiltArtifact } from '../lib/serving/prebuilt.ts';
import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';
import { requireCurrentSpec } from './step.ts';

/** Starts the release's pods beside the serving ones, and waits until they are ready. They get no traffic. */
export async function deploy(services: Services, step: Step): Promise<void> {
  const { fn, release, result } = step;
  if (!release.status.template) {
    if (!release.status.artifact) await requireCurrentSpec(step);
    const artifact = release.status.artifact ?? (await prebuiltArtifact(services, step));
    Object.assign(result, { artifact, image: artifact.image });
    const pods = await renderPods(services, step, artifact);
    // A first release with no pods has no promote step, and gets its Service here.
    await saveProgress(services, step, release.spec.steps.includes('promote') ? pods : { ...pods, weight: 100 });
  }
  result.crashes = healthOf(services.cluster, fn, await awaitReadyPods(services, step)).crashes;
}
