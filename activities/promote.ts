import { setTimeout as sleep } from 'node:timers/promises';
import { bakeMilliseconds, overlapMilliseconds } from '../lib/release/bake.ts';
import { hasTraffic, servingRelease } from '../lib/release/history.ts';
import { awaitReadyPods, failIfCrashed, repairUntil, saveProgress } from '../lib/release/rollout.ts';
import { releasesOf } from '../lib/release/serving-state.ts';
import { stoppedListening } from '../lib/serving/connect.ts';
import { isOnKnative } from '../lib/serving/scale.ts';
import { targetOf } from '../lib/serving/target.ts';
import { milliseconds } from '../lib/support/duration.ts';
import { terminal } from '../lib/support/errors.ts';
import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';

/** Nothing reports when each node's proxy has the new endpoints, so Ready waits about that long. */
const PROXY_SYNC_MILLISECONDS = 150;

/** Gives the release its traffic, if its pods are still the ones that were verified. */
export async function takeTraffic(services: Services, step: Step): Promise<void> {
  const { cluster } = services;
  const { fn, release } = step;
  await awaitReadyPods(services, step, async ({ serving }, own) => {
    return !serving || isOnKnative(release) || !(await stoppedListening(cluster, fn, own, serving));
  });
  const crashes = await failIfCrashed(services, step, 'before it took traffic');
  const replaced = servingRelease(releasesOf(cluster, fn));
  const after = (wait: number): string | undefined =>
    wait > 0 ? new Date(Date.now() + wait).toISOString() : undefined;
  const bakeUntil = after(bakeMilliseconds(fn, release, replaced));
  const overlapUntil = replaced && after(overlapMilliseconds(fn));
  await saveProgress(services, step, {
    weight: 100,
    promotedAt: new Date().toISOString(),
    bakeUntil,
    overlapUntil,
    crashes,
  });
}

/** Moves the Service to the verified release. The pods that it leaves stand by until they are retired. */
export async function promote(services: Services, step: Step): Promise<void> {
  if (!hasTraffic(step.release)) await takeTraffic(services, step);
  const deadline = Date.now() + milliseconds(step.fn.spec.deploy.timeout) + overlapMilliseconds(step.fn);
  const { replicas, requests } = await repairUntil(services, step, async (state, workload) => {
    const target = targetOf(workload);
    // A newer release may have taken over already.
    if (state.serving !== workload || (await target.hasMoved(services.cluster, state, workload))) return workload;
    if (Date.now() < deadline) return undefined;
    throw terminal('NotRouted', `traffic did not move within deploy.timeout; ${target.whenStuck}`);
  });
  if (requests ?? replicas > 0) await sleep(PROXY_SYNC_MILLISECONDS);
}
