import { candidateRelease } from '../lib/release/history.ts';
import { releasesOf } from '../lib/release/serving-state.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import type { Services } from './services.ts';
import { readSubject } from './step.ts';

/** Undoes the build step. A release that has taken its place decides by itself whether the builder is still of use. */
export async function removeBuild(services: Services, subject: Subject): Promise<void> {
  const { cluster, builders, builds, records } = services;
  const { fn, release } = (await readSubject(services, subject)) ?? {};
  if (!fn || release?.status.step !== 'build') return;
  const run = builds.runOf(fn);
  // It keeps its log as it stops.
  if (run?.claimedBy === release.spec.number && run.stop.signal.aborted) await run.layers.catch(() => undefined);
  const isWanted = candidateRelease(releasesOf(cluster, fn))?.spec.steps.includes('build') ?? builds.isEarly(fn);
  const job = builders.jobOf(fn);
  if (job && !isWanted) await builders.remove(job);
  await records.update(release, () => ({ undone: ['stopped its build'] }));
}
