import type { BuilderKeeper } from '../lib/build/builder/keeper.ts';
import type { Builds } from '../lib/build/builds.ts';
import type { Reconciler } from '../lib/release/reconciler.ts';
import type { ReleaseServices } from '../lib/release/services.ts';
import type { Metrics } from '../lib/support/metrics.ts';

/** Everything that activities are made from. */
export interface Services extends ReleaseServices {
  reconciler: Reconciler;
  metrics: Metrics;
  builds: Builds;
  builderKeeper: BuilderKeeper;
}
