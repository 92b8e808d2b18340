import type { Release, ReleaseSpec, ReleaseStatus, StepName } from '../../crds/release.ts';
import type { Outcome, Phase, Stage } from '../../crds/status.ts';

export const STEPS = {
  clone: { phase: 'Cloning', condition: 'Cloned', summary: 'Fetch the source' },
  build: { phase: 'Building', condition: 'Built', summary: 'Install and compile what is not cached' },
  push: { phase: 'Pushing', condition: 'Pushed', summary: 'Assemble and push the image' },
  deploy: { phase: 'Deploying', condition: 'Deployed', summary: 'Start new pods, without traffic' },
  invoke: { phase: 'Invoking', condition: 'Invoked', summary: 'Call the new pods' },
  approve: { phase: 'AwaitingApproval', condition: 'Approved', summary: 'Wait for approve' },
  canary: { phase: 'Canary', condition: 'CanaryPassed', summary: 'Give the new pods a growing share of the requests' },
  promote: { phase: 'Deploying', condition: 'Promoted', summary: 'Move traffic to the new pods' },
  bake: { phase: 'Ready', summary: 'Check that the new pods have held up' },
  retire: { phase: 'Ready', summary: 'Remove the pods that were replaced' },
} as const satisfies Record<StepName, { phase: Phase; condition?: string; summary: string }>;

/** True for a step on the way to Ready. */
export function isStage(step: StepName): step is Stage {
  return step !== 'bake' && step !== 'retire';
}

export function isDone({ steps }: ReleaseStatus, step: StepName): boolean {
  return steps.some(({ name }) => name === step);
}

/** The steps that have work to do, as far as is known. */
export function neededSteps({ spec, status }: Pick<Release, 'spec' | 'status'>): StepName[] {
  return spec.steps.filter((step) => {
    if (isDone(status, step) || step === status.step) return true;
    if (step === 'build' || step === 'push') return !status.artifact;
    return step !== 'bake' || Boolean(status.bakeUntil) || !status.promotedAt;
  });
}

/** The change to a release's status once its current step has done its work. */
export function afterStep(release: Pick<Release, 'spec' | 'status'>, now: string): Partial<ReleaseStatus> {
  const { step, stepStartedAt = now, steps } = release.status;
  const needed = neededSteps(release);
  const next = step && needed[needed.indexOf(step) + 1];
  const done = {
    steps: step ? [...steps, { name: step, milliseconds: Date.parse(now) - Date.parse(stepStartedAt) }] : steps,
    attempts: undefined,
    reason: undefined,
    message: undefined,
  };
  // A release that deploys nothing has no promote step, and is in use once it is built.
  const inUse =
    !release.spec.deploy.enabled && step !== 'retire' && (!next || next === 'retire') ? { weight: 100 } : {};
  const onward = next ? { step: next, stepStartedAt: now } : ended('Succeeded', now);
  return { ...done, ...inUse, ...onward };
}

export function ended(outcome: Outcome, now: string): Partial<ReleaseStatus> {
  return { phase: outcome, outcome, finishedAt: now, stepStartedAt: undefined, built: undefined, bases: undefined };
}

/** True for a first release of a prebuilt image at zero replicas, whose one step has nothing to wait for. */
export function startsNoPods({ steps }: ReleaseSpec): boolean {
  return steps.length === 1 && steps[0] === 'deploy';
}
