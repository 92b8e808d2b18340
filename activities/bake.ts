import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';

/** Ends the bake with a last verdict, since a crash may have gone unseen while the operator was down. */
export async function bake({ reconciler }: Services, { fn }: Step): Promise<void> {
  await reconciler.run(fn.metadata);
}
