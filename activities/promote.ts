import { setTimeout as sleep } from 'node:timers/promises';
import { bakeMilliseconds } from '../lib/release/bake.ts';
import { hasTraffic, servingRelease } from '../lib/release/history.ts';
import { awaitReadyPods, repairUntil, saveProgress } from '../lib/release/rollout.ts';
import { releasesOf } from '../lib/release/serving-state.ts';
import { stoppedListening } from '../lib/serving/connect.ts';
import { healthOf } from '../lib/serving/health.ts';
import { withPodLog } from '../lib/serving/pod-log.ts';
import { isOnKnative } from '../lib/serving/scale.ts';
import { targetOf } from '../lib/serving/target.ts';
import { milliseconds } from '../lib/support/duration.ts';
import { terminal } from '../lib/support/errors.ts';
import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';

/** Nothing reports when each node's proxy has the new endpoints, so Ready waits about that long. */
const PROXY_SYNC_MILLISECONDS = 150;

/** Gives the release its traffic, if its pods are still the ones that were verified. */
async function takeTraffic(services: Services, step: Step): Promise<void> {
  const { cluster } = services;
  const { fn, release } = step;
  const workload = await awaitReadyPods(services, step, async ({ serving }, own) => {
    return !serving || isOnKnative(release) || !(await stoppedListening(cluster, fn, own, serving));
  });
  const { crashes, lastCrash } = healthOf(cluster, fn, workload);
  if (lastCrash && crashes > (release.status.crashes ?? crashes)) {
    const pod = cluster.pods.get({ ...fn.metadata, name: lastCrash.pod });
    const message = `the container crashed before it took traffic: it ${lastCrash.how}`;
    throw terminal('Crashed', await withPodLog(services, fn, release, pod, message));
  }
  const bake = bakeMilliseconds(fn, release, servingRelease(releasesOf(cluster, fn)));
  const bakeUntil = bake > 0 ? new Date(Date.now() + bake).toISOString() : undefined;
  await saveProgress(services, step, { weight: 100, promotedAt: new Date().toISOString(), bakeUntil, crashes });
}

/** Moves the Service to the verified release. The pods that it leaves stand by until they are retired. */
export async function promote(services: Services, step: Step): Promise<void> {
  if (!hasTraffic(step.release)) await takeTraffic(services, step);
  const deadline = Date.now() + milliseconds(step.fn.spec.deploy.timeout);
  const { replicas } = await repairUntil(services, step, ({ fn, serving }, workload) => {
    const target = targetOf(workload);
    // A newer release may have taken over already.
    if (serving !== workload || target.hasMoved(services.cluster, fn, workload)) return workload;
    if (Date.now() < deadline) return undefined;
    throw terminal('NotRouted', `traffic did not move within deploy.timeout; ${target.whenStuck}`);
  });
  if (replicas > 0) await sleep(PROXY_SYNC_MILLISECONDS);
}
