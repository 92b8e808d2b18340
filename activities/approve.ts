import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';

/** Ends the wait for approval. The workflow itself does the waiting, so that days of it cost nothing. */
export async function approve({ cluster }: Services, { fn, release, signal }: Step): Promise<void> {
  await cluster.until(fn.metadata, signal, () => cluster.releases.get(release.metadata)?.status.approvedAt);
}
