import type { Release } from '../../crds/release.ts';
import { stage, type ReleaseSummary, type Stage } from '../../crds/status.ts';
import type { Verdict } from '../kube/conditions.ts';
import { firstLine } from '../support/text.ts';
import { isReleased } from './history.ts';
import { isStage, neededSteps, STEPS } from './steps.ts';

/** A Release as the Function's status lists it. There it has succeeded once it has traffic, as the Function is Ready then. */
export function summaryOf(release: Release): ReleaseSummary {
  const { spec, status } = release;
  const released = isReleased(release);
  const plan = neededSteps(release).filter(isStage);
  const stages = status.steps.flatMap(({ name, milliseconds }) => (isStage(name) ? [{ name, milliseconds }] : []));
  const took = stages.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  return {
    number: spec.number,
    trigger: spec.trigger,
    outcome: released ? 'Succeeded' : status.outcome,
    stage: status.step && isStage(status.step) ? status.step : plan.at(-1),
    attempts: status.attempts ?? 1,
    reason: status.reason,
    message: status.message,
    startedAt: status.startedAt,
    finishedAt: released ? new Date(Date.parse(status.startedAt) + took).toISOString() : status.finishedAt,
    bakeUntil: status.outcome ? undefined : status.bakeUntil,
    stages,
    commit: status.commit,
    image: status.image,
    reuses: spec.reuses,
    rollback: spec.hold && true,
    rebuild: spec.rebuild,
    plan,
  };
}

/** The releases that have ended. Only the newest release keeps its log lines, so that the status stays small. */
export function endedSummaries(releases: Release[]): ReleaseSummary[] | undefined {
  const all = releases.map(summaryOf).filter(({ finishedAt }) => finishedAt);
  return all.length > 0 ? all.map((one) => ({ ...one, message: one.message && firstLine(one.message) })) : undefined;
}

/** One condition for each step on the way to Ready. */
export function stageVerdicts(release: ReleaseSummary | undefined): Verdict[] {
  if (!release) return [];
  const isShown = (name: Stage): boolean => !['approve', 'canary'].includes(name) || release.plan.includes(name);
  return stage.options.filter(isShown).map((name): Verdict => {
    const { condition, phase, summary } = STEPS[name];
    const done = release.stages.find((one) => one.name === name);
    if (done) return [condition, true, 'Succeeded', `Took ${done.milliseconds} ms`];
    if (!release.plan.includes(name)) return [condition, true, 'NotNeeded', ''];
    if (release.stage !== name) return [condition, undefined, 'NotStarted', ''];
    const reason = release.reason ?? release.outcome ?? phase;
    return [condition, release.outcome ? false : undefined, reason, firstLine(release.message ?? summary)];
  });
}
