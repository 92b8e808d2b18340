import type { Ref } from '../crds/metadata.ts';
import type { Overview } from '../lib/temporal/protocol.ts';
import type { Services } from './services.ts';

/** What a Function's page shows. `undefined` when the Function is gone. */
export async function describeFunction({ cluster, overviews }: Services, ref: Ref): Promise<Overview | undefined> {
  // Another replica may have written the status that this is about.
  return (await cluster.readFunction(ref)) && overviews.describe(ref);
}
