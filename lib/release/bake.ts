import type { FunctionResource } from '../../crds/function.ts';
import type { Release } from '../../crds/release.ts';
import { lacksRoom } from '../kube/pods.ts';
import type { Health } from '../serving/health.ts';
import { isOnKnative } from '../serving/scale.ts';
import { milliseconds } from '../support/duration.ts';
import type { Problem } from '../support/errors.ts';
import { BAKE_FAILURES, canBeUndone, candidateRelease, hasTraffic, servingRelease, standbyRelease } from './history.ts';
import { stopRelease } from './plan.ts';
import { canServe, type Action, type Situation } from './situation.ts';

function isBaking(release: Release): boolean {
  return canBeUndone(release) && hasTraffic(release) && release.status.bakeUntil !== undefined;
}

function failureOf({ status }: Release, { crashes, lastCrash, wanted, readyReplicas }: Health): Problem | undefined {
  if (crashes > (status.crashes ?? 0))
    return {
      reason: BAKE_FAILURES.crashed,
      message: `the container crashed after it took traffic: it ${lastCrash?.how}`,
    };
  if (wanted > 0 && readyReplicas === 0)
    return { reason: BAKE_FAILURES.podsLost, message: 'it was left with no ready pod after it took traffic' };
  return undefined;
}

/** Sends traffic back from a release that has crashed or lost its pods, if the one that it replaced can take it. */
export function judgeBake(situation: Situation): Action[] {
  const serving = servingRelease(situation.releases);
  const health = serving && situation.health[serving.spec.number];
  const failure = serving && health && isBaking(serving) && failureOf(serving, health);
  if (!failure || !canServe(standbyRelease(situation.releases), situation)) return [];
  return stopRelease(situation, serving, 'Failed', failure);
}

/** Cuts short each bake that has nothing left to watch, or whose standby pods are in the way of a newer release. */
export function endBakes({ releases, health }: Situation): Action[] {
  const problem = health[candidateRelease(releases)?.spec.number ?? 0]?.problem;
  const isOver = (release: Release): boolean =>
    release !== servingRelease(releases) ||
    (health[release.spec.number]?.wanted === 0 && !health[release.spec.number]?.wakes && !isOnKnative(release)) ||
    (problem !== undefined && lacksRoom(problem));
  return releases
    .filter((release) => isBaking(release) && isOver(release))
    .map((release) => ({ type: 'update', release, change: { bakeUntil: undefined } }));
}

/** How long the replaced release stands by. Not at all if traffic could not go back to it, or has not left its pods. */
export function bakeMilliseconds(fn: FunctionResource, release: Release, replaced: Release | undefined): number {
  const { workload } = replaced?.status ?? {};
  const hasOtherPods = workload !== undefined && workload !== release.status.workload;
  const canGoBack = replaced && hasOtherPods && isOnKnative(replaced) === isOnKnative(release);
  return canGoBack && release.spec.steps.includes('bake') ? milliseconds(fn.spec.rollout.bake) : 0;
}

/** These Ingress classes send requests straight to pods, and take many seconds to register one. */
const SLOW_BALANCERS = /\b(alb|gce|gce-internal|azure-application-gateway)\b/;

export function overlapMilliseconds({ spec: { deploy, rollout } }: FunctionResource): number {
  const { ingressClassName = '', annotations = {} } = deploy.route ?? {};
  const hints = [ingressClassName, annotations['kubernetes.io/ingress.class'], ...Object.keys(annotations)];
  return milliseconds(rollout.overlap ?? (SLOW_BALANCERS.test(hints.join(' ')) ? '30s' : '0s'));
}
