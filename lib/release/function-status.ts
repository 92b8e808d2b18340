import type { FunctionStatus } from '../../crds/status.ts';
import { toConditions, type Verdict } from '../kube/conditions.ts';
import { podSelector, selectorText } from '../kube/names.ts';
import { findCondition } from '../kube/objects.ts';
import { serviceHost } from '../serving/target.ts';
import type { Problem } from '../support/errors.ts';
import { firstLine } from '../support/text.ts';
import { isServingLost, latestRelease, standbyRelease } from './history.ts';
import { availability, releaseInUse, type Readiness } from './readiness.ts';
import type { Situation } from './situation.ts';
import { endedSummaries, stageVerdicts, summaryOf } from './summary.ts';

/** How the last poll went. `undefined` while there is no news. */
export type PollReport = { failure?: Problem } | undefined;

function followingVerdict({ fn }: Situation, poll: PollReport): Verdict[] {
  if (!fn.spec.source?.git) return [];
  const before = findCondition(fn, 'Following');
  if (!poll && before?.status === 'False') return [['Following', false, before.reason ?? '', before.message ?? '']];
  if (poll?.failure)
    return [['Following', false, poll.failure.reason, `New commits are not followed: ${poll.failure.message}`]];
  return [['Following', true, 'Following', '']];
}

/** The fields that describe the release in use. */
function servingFields({ fn, releases, health }: Situation): Partial<FunctionStatus> {
  // Its pods serve on, so the status goes on naming it until another release replaces it.
  if (isServingLost(fn, releases)) return {};
  const inUse = releaseInUse(releases);
  const { commit, image, artifact, answer, workload } = inUse?.status ?? {};
  const pods = health[inUse?.spec.number ?? 0];
  const { route } = fn.spec.deploy;
  const standby = inUse?.status.step === 'bake' ? standbyRelease(releases) : undefined;
  return {
    serving: inUse?.spec.number,
    standby: standby?.spec.number,
    commit,
    shortCommit: commit?.slice(0, 7),
    image,
    baseImage: artifact?.bases?.[0],
    invoke: answer,
    url: workload && `http://${serviceHost(fn)}`,
    externalUrl: workload && route && `${route.tlsSecretName ? 'https' : 'http'}://${route.host}${route.path}`,
    replicas: pods?.replicas ?? 0,
    readyReplicas: pods?.readyReplicas ?? 0,
    restarts: pods?.crashes || undefined,
    selector: workload && selectorText(podSelector(fn.metadata, workload)),
  };
}

/** The Function's status as it follows from its Releases and what was observed. Other fields stay as they are. */
export function functionStatusOf(situation: Situation, readiness: Readiness, poll?: PollReport): FunctionStatus {
  const { fn, releases, now } = situation;
  const { phase, state, reason, message } = readiness;
  const generation = fn.metadata.generation ?? 0;
  const attempt = releases[0] && summaryOf(releases[0]);
  const latest = latestRelease(releases);
  const live = availability(situation);
  const verdicts: Verdict[] = [
    ['Ready', state === 'ready', reason, message],
    ['Available', live.available, live.reason, live.message],
    ['Reconciling', state === 'reconciling', reason, state === 'reconciling' ? firstLine(message) : ''],
    ['Stalled', state === 'stalled', reason, state === 'stalled' ? message : ''],
    ...followingVerdict(situation, poll),
    ...stageVerdicts(attempt),
  ];
  return {
    ...fn.status,
    ...servingFields(situation),
    observedGeneration: generation,
    phase: fn.spec.suspend && state !== 'reconciling' ? 'Suspended' : phase,
    message: firstLine(message),
    pinned: latest?.spec.hold?.pinned ? latest.spec.reuses : undefined,
    detected: fn.spec.source && releases.find(({ status }) => status.detected)?.status.detected,
    attempt,
    releases: endedSummaries(releases),
    conditions: toConditions(verdicts, fn.status.conditions, generation, now),
  };
}
