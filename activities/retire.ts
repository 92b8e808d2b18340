import { hasTraffic } from '../lib/release/history.ts';
import { releasesOf } from '../lib/release/serving-state.ts';
import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';

/** Takes the traffic and the pods from the releases that this one replaced. */
export async function retire({ cluster, records, repairs }: Services, { fn, release }: Step): Promise<void> {
  const replaced = releasesOf(cluster, fn).filter(
    (other) => other.spec.number < release.spec.number && hasTraffic(other),
  );
  for (const other of replaced) await records.update(other, () => ({ weight: 0 }));
  await repairs.run(fn.metadata);
}
