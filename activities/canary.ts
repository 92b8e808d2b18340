import { setTimeout as sleep } from 'node:timers/promises';
import type { Canary } from '../crds/function.ts';
import type { Release } from '../crds/release.ts';
import { canaryFailure, sumWindows } from '../lib/release/canary.ts';
import { servingRelease } from '../lib/release/history.ts';
import { awaitReadyPods, failIfCrashed, saveProgress } from '../lib/release/rollout.ts';
import { releasesOf } from '../lib/release/serving-state.ts';
import { survey } from '../lib/router/routers.ts';
import { canaryWindow } from '../lib/serving/dependents/router-slice.ts';
import { withPodLog } from '../lib/serving/pod-log.ts';
import { podsOf } from '../lib/serving/health.ts';
import { milliseconds } from '../lib/support/duration.ts';
import { terminal } from '../lib/support/errors.ts';
import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';

const LOOK_MILLISECONDS = 500;

/** The canary's settings as they are now. An edit to them takes effect in mid-release. */
function settingsOf({ cluster }: Services, { fn, release }: Step): Canary | undefined {
  const current = cluster.functions.get(fn.metadata) ?? fn;
  const serving = servingRelease(releasesOf(cluster, current));
  return serving && serving.status.workload !== release.status.workload ? current.spec.rollout.canary : undefined;
}

/** Watches one weight until its pause is over and it has had enough requests, or a person approves. */
async function judge(services: Services, step: Step, index: number): Promise<void> {
  const { cluster, events } = services;
  const { fn, signal } = step;
  for (; ; await sleep(LOOK_MILLISECONDS, undefined, { signal })) {
    const settings = settingsOf(services, step);
    const release: Release = cluster.releases.get(step.release.metadata) ?? step.release;
    const { canary, workload = '' } = release.status;
    const { pause } = settings?.steps[index] ?? {};
    if (!settings || pause === undefined || !canary) return;
    await failIfCrashed(services, step, 'as a canary');
    const { reports, isComplete } = await survey(cluster.routers, fn.metadata);
    const counts = sumWindows(reports.map(({ window }) => window).filter(({ id }) => id === canaryWindow(release)));
    const failure = canaryFailure(settings, counts);
    if (failure) {
      const [pod] = podsOf(cluster, fn, { name: workload });
      throw terminal(failure.reason, await withPodLog(services, fn, release, pod, failure.message));
    }
    if (canary.approved) return;
    if (Date.now() < Date.parse(canary.since) + milliseconds(pause)) continue;
    if (isComplete && counts.requests >= settings.minRequests) return;
    if (canary.lacksRequests) continue;
    await saveProgress(services, step, { canary: { ...canary, lacksRequests: true } });
    const message = `Release ${release.spec.number} has had ${counts.requests} of the ${settings.minRequests} requests that it needs to be judged. It waits for them, or for approve`;
    await events.record(fn, { type: 'Warning', reason: 'TooFewRequests', message });
  }
}

/** Gives the release each of the canary's weights in turn, and fails it if the routers' counts say so. */
export async function canary(services: Services, step: Step): Promise<void> {
  for (let index = step.release.status.canary?.step ?? 0; ; index++) {
    const { weight } = settingsOf(services, step)?.steps[index] ?? {};
    if (weight === undefined) return;
    if (step.release.status.canary?.step !== index) {
      await awaitReadyPods(services, step);
      await saveProgress(services, step, { weight, canary: { step: index, since: new Date().toISOString() } });
    }
    await services.repairs.run(step.fn.metadata);
    await judge(services, step, index);
  }
}
