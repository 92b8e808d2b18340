import { signWith } from '../lib/build/sign.ts';
import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';
import { requireCurrentSpec } from './step.ts';

/** Assembles the image, pushes it and signs it. */
export async function push(services: Services, step: Step): Promise<void> {
  await requireCurrentSpec(step);
  const artifact = await services.builds.artifact(step);
  await signWith(services, step, artifact.image, ['sign']);
  Object.assign(step.result, { artifact, image: artifact.image });
}
