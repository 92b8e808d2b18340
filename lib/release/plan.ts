// What a new Release holds. Which one to make is decided in changes.ts and commands.ts.

import {
  stepName,
  type Release,
  type ReleaseSettings,
  type ReleaseSpec,
  type ReleaseStatus,
  type StepName,
} from '../../crds/release.ts';
import type { Outcome, Trigger } from '../../crds/status.ts';
import { specInputs } from '../kube/inputs.ts';
import { isOnKnative } from '../serving/scale.ts';
import {
  answeredSettings,
  answeredTree,
  artifactOf,
  candidateRelease,
  findRelease,
  isReleased,
  latestRelease,
  reusableRelease,
  servingRelease,
} from './history.ts';
import { keysOf, settingsOf, withCurrentAccess } from './settings.ts';
import type { Action, Head, Situation } from './situation.ts';

type NewRelease = Extract<Action, { type: 'create' }>;
type Particulars = Pick<
  ReleaseSpec,
  'previous' | 'reuses' | 'refreshes' | 'rebuild' | 'hold' | 'bases' | 'traceparent'
>;

function stepsFor(
  { fn, releases }: Situation,
  settings: ReleaseSettings,
  particulars: Particulars,
  hasImage: boolean,
): StepName[] {
  const { deploy, invoke, image } = settings;
  const serving = servingRelease(releases);
  const replaces = Boolean(serving);
  // A rollback or a restart runs what has served before, and must not wait.
  const isNew = deploy.enabled && !particulars.hold && (particulars.refreshes === undefined || !hasImage);
  const { canary, approval } = fn.spec.rollout;
  // With no pods to wait for and no traffic to move, the deploy step makes the Service too.
  const deployOnly =
    !replaces && !invoke && approval !== 'Manual' && deploy.replicas === 0 && deploy.target === 'deployment';
  const needs: Record<StepName, boolean> = {
    clone: !hasImage && !image,
    build: !hasImage && !image,
    push: !hasImage && !image,
    deploy: deploy.enabled,
    invoke: deploy.enabled && Boolean(invoke),
    approve: isNew && approval === 'Manual',
    canary:
      isNew &&
      Boolean(canary) &&
      deploy.replicas !== 0 &&
      serving?.spec.deploy.enabled === true &&
      !isOnKnative(serving),
    promote: deploy.enabled && !deployOnly,
    bake: deploy.enabled && replaces,
    retire: replaces || (hasImage && !deploy.enabled),
  };
  return stepName.options.filter((name) => needs[name]);
}

function newRelease(
  situation: Situation,
  trigger: Trigger,
  settings: ReleaseSettings,
  particulars: Particulars,
  known: Partial<ReleaseStatus>,
): NewRelease {
  const { fn, releases, inputs, now } = situation;
  // The status remembers a number whose Release someone has deleted.
  const number = Math.max(releases[0]?.spec.number ?? 0, fn.status.attempt?.number ?? 0) + 1;
  const steps = stepsFor(situation, settings, particulars, Boolean(known.artifact));
  const used = findRelease(releases, particulars.refreshes)?.status.config ?? {};
  const own = Object.entries(inputs).filter(([name]) => name in used || specInputs(settings).includes(name));
  return {
    type: 'create',
    spec: {
      function: fn.metadata.name,
      number,
      trigger,
      steps,
      ...settings,
      ...particulars,
      inputs: Object.fromEntries(own),
    },
    status: {
      phase: 'Running',
      step: steps[0],
      steps: [],
      startedAt: now,
      stepStartedAt: now,
      weight: steps[0] === 'retire' ? 100 : undefined,
      ...known,
    },
  };
}

/** The tree that the spec's source is known to have. */
function knownTree({ fn, releases }: Situation): string | undefined {
  const latest = latestRelease(releases);
  // Commits go unnoticed while a release is pinned.
  const current =
    latest && !latest.spec.hold?.pinned && keysOf(answeredSettings(latest)).origin === keysOf(settingsOf(fn)).origin;
  return current ? answeredTree(latest) : undefined;
}

/** A release of the Function's spec. With a `head` it builds that commit, and otherwise the newest. */
export function releaseOfSpec(
  situation: Situation,
  trigger: Trigger,
  { rebuild, head }: { rebuild?: boolean; head?: Head } = {},
): NewRelease {
  const { fn, releases } = situation;
  const settings = settingsOf(fn);
  const serving = servingRelease(releases);
  const previous = serving?.spec.number;
  // After a poll, and when a person asks, the clone step finds out whether there is anything to build.
  const tree = head || trigger === 'Retry' ? undefined : knownTree(situation);
  const built = rebuild ? undefined : reusableRelease([serving, ...releases.filter(isReleased)], settings, tree);
  if (built)
    return newRelease(situation, trigger, settings, { previous, reuses: built.spec.number }, artifactOf(built));
  return newRelease(
    situation,
    trigger,
    settings,
    { previous, rebuild, traceparent: head?.traceparent },
    { commit: head?.commit, tree: head?.tree },
  );
}

/** A release of an earlier one's image and settings, which holds back the Function's spec and commit. */
export function rollbackTo(situation: Situation, trigger: Trigger, target: Release, pinned?: boolean): NewRelease {
  const current = settingsOf(situation.fn);
  const reuses = target.spec.hold ? target.spec.reuses : target.spec.number;
  const particulars = { previous: target.spec.previous, reuses, hold: { settings: current, pinned } };
  const known = { ...artifactOf(target), heldTree: knownTree(situation) };
  const planned = newRelease(situation, trigger, withCurrentAccess(target.spec, current), particulars, known);
  // Traffic must never go back by itself to what a person has turned down.
  return { ...planned, spec: { ...planned.spec, steps: planned.spec.steps.filter((name) => name !== 'bake') } };
}

/** A release that gives what is serving new pods, and leaves any hold as it is. */
export function refreshOf(situation: Situation, trigger: Trigger, serving: Release): NewRelease {
  const { number, previous } = serving.spec;
  const settings = withCurrentAccess(serving.spec, settingsOf(situation.fn));
  return newRelease(situation, trigger, settings, { previous, reuses: number, refreshes: number }, artifactOf(serving));
}

/** A release that builds the serving commit on other base images, and leaves any hold as it is. */
export function rebaseOf(situation: Situation, { spec, status }: Release, bases: string[]): NewRelease {
  const particulars = { previous: spec.number, refreshes: spec.number, bases };
  const { commit, tree } = status;
  return newRelease(situation, 'BaseChanged', settingsOf(situation.fn), particulars, { commit, tree });
}

/** A release with the purpose of one that did not get through. */
export function repeatOf(situation: Situation, trigger: Trigger, release: Release): NewRelease {
  const { hold, refreshes, rebuild } = release.spec;
  const refreshed = findRelease(situation.releases, refreshes);
  if (refreshed) return refreshOf(situation, trigger, refreshed);
  return hold ? rollbackTo(situation, trigger, release, hold.pinned) : releaseOfSpec(situation, trigger, { rebuild });
}

/** Ends a release and takes its traffic away. Its workflow then undoes the rest. */
export function stopRelease(
  { releases }: Situation,
  release: Release,
  outcome: Outcome,
  change: Partial<ReleaseStatus> = {},
): Action[] {
  const candidate = candidateRelease(releases);
  // A restart of that release must not bring it back.
  const restart = candidate?.spec.refreshes === release.spec.number ? [candidate] : [];
  return [
    ...restart.map((one): Action => ({ type: 'update', release: one, change: { outcome: 'Superseded' } })),
    { type: 'update', release, change: { outcome, weight: 0, reason: undefined, message: undefined, ...change } },
  ];
}

/** Starts a release in place of any that is on its way. */
export function startRelease(situation: Situation, release: NewRelease): Action[] {
  const candidate = candidateRelease(situation.releases);
  return [...(candidate ? stopRelease(situation, candidate, 'Superseded') : []), release];
}
