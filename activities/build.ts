import { buildLayers } from '../lib/build/build.ts';
import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';
import { requireCurrentSpec } from './step.ts';

/** Installs and compiles what the registry does not have yet. */
export async function build(services: Services, step: Step): Promise<void> {
  await requireCurrentSpec(step);
  step.result.built = await buildLayers(services, step);
}
