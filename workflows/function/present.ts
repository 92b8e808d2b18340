import { toConditions, type Verdict } from '../../crds/conditions.ts';
import type { Ref } from '../../crds/kinds.ts';
import { podSelector, selectorText } from '../../crds/names.ts';
import { servingRelease, type Health, type Observation, type Problem } from '../../crds/observation.ts';
import type { FunctionStatus, Phase, Release, Stage } from '../../crds/status.ts';

export const STAGES = {
  clone: { phase: 'Cloning', condition: 'Cloned', summary: 'Fetch the source' },
  build: { phase: 'Building', condition: 'Built', summary: 'Install and compile what is not cached' },
  push: { phase: 'Pushing', condition: 'Pushed', summary: 'Assemble and push the image' },
  deploy: { phase: 'Deploying', condition: 'Deployed', summary: 'Start new pods, without traffic' },
  invoke: { phase: 'Invoking', condition: 'Invoked', summary: 'Call the new pods' },
  promote: { phase: 'Deploying', condition: 'Promoted', summary: 'Move traffic to the new pods' },
} as const satisfies Record<Stage, { phase: Phase; condition: string; summary: string }>;

interface State extends Problem {
  phase: Phase;
  mood: 'ready' | 'reconciling' | 'stalled' | 'paused';
}

function firstLine(text: string): string {
  return text.split('\n', 1)[0] ?? '';
}

function availability(serving: Release | undefined, health: Health | undefined): Problem & { available: boolean } {
  if (!serving?.plan.includes('deploy') || !health) {
    return { available: false, reason: 'NothingServing', message: 'No release is serving' };
  }
  const { wanted, readyReplicas, replicas, problem } = health;
  const count = `${readyReplicas} of ${Math.max(wanted, replicas)} pods are ready`;
  if (problem) return { available: readyReplicas > 0, reason: problem.reason, message: `${count}: ${problem.message}` };
  if (readyReplicas > 0) return { available: true, reason: 'Serving', message: `Release ${serving.number}: ${count}` };
  if (wanted > 0) return { available: false, reason: 'NoReadyPods', message: count };
  return {
    available: true,
    reason: 'ScaledToZero',
    message: `Release ${serving.number} is at zero replicas by choice`,
  };
}

function progress(release: Release, seen: Observation): State {
  const { number, stage = release.plan[0] ?? 'deploy', attempts, reason, message } = release;
  const step = { phase: STAGES[stage].phase, mood: 'reconciling' } as const;
  if (release.outcome) {
    const because = message ? `: ${message}` : '';
    return { ...step, reason: 'Undoing', message: `Undoing release ${number}${because}` };
  }
  if (reason) return { ...step, reason, message: `Release ${number}, ${stage}, attempt ${attempts}: ${message}` };
  const problem = seen.health[number]?.problem;
  if (problem) return { ...step, reason: problem.reason, message: `Release ${number}, ${stage}: ${problem.message}` };
  return { ...step, reason: step.phase, message: `Release ${number} (${release.trigger}): ${STAGES[stage].summary}` };
}

/** Readiness is derived here and nowhere else. */
function stateOf(status: FunctionStatus, seen: Observation, blocked: Problem | undefined): State {
  const { attempt } = status;
  if (seen.deleting) return { phase: 'Deleting', mood: 'reconciling', reason: 'Deleting', message: 'Being deleted' };
  if (attempt && !attempt.finishedAt) return progress(attempt, seen);
  if (!attempt || attempt.outcome === 'Superseded' || attempt.keys.release !== seen.keys.release) {
    return { phase: 'Pending', mood: 'paused', reason: 'Suspended', message: 'The newest spec waits while suspended' };
  }
  const stalled = (phase: Phase, reason: string, message: string): State => ({
    phase,
    mood: 'stalled',
    reason,
    message,
  });
  const name = `Release ${attempt.number}`;
  if (attempt.outcome === 'Failed') {
    return stalled('Failed', attempt.reason ?? 'Failed', `${name} failed at ${attempt.stage}: ${attempt.message}`);
  }
  if (attempt.outcome === 'Cancelled') {
    const undo = attempt.reason === 'UndoFailed' ? `. ${attempt.message}` : '';
    return stalled('Cancelled', 'Cancelled', `${name} was cancelled; change the spec or send retry${undo}`);
  }
  if (blocked) return stalled('Failed', blocked.reason, blocked.message);
  if (attempt.rollback) {
    return stalled(
      'RolledBack',
      'RolledBack',
      `Rolled back to release ${attempt.reuses} until the spec or commit changes`,
    );
  }
  if (!seen.deploys) return { phase: 'Built', mood: 'ready', reason: 'Built', message: `${name} is built and pushed` };
  const health = seen.health[attempt.number];
  const { available, reason, message } = availability(attempt, health);
  if (available && health?.waiting) return { phase: 'Deploying', mood: 'reconciling', ...health.waiting };
  if (available) return { phase: 'Ready', mood: 'ready', reason, message };
  return health?.problem
    ? stalled('Failed', reason, message)
    : { phase: 'Deploying', mood: 'reconciling', reason, message };
}

function stageVerdicts(release: Release | undefined): Verdict[] {
  if (!release) return [];
  return Object.entries(STAGES).flatMap(([stage, { condition, phase, summary }]): Verdict[] => {
    const done = release.stages.find(({ name }) => name === stage);
    if (done) return [[condition, true, 'Succeeded', `Took ${done.milliseconds} ms`]];
    if (!release.plan.includes(stage as Stage)) return [[condition, true, 'NotNeeded', '']];
    if (release.stage !== stage) return [[condition, undefined, 'NotStarted', '']];
    const message = firstLine(release.message ?? summary);
    return [[condition, release.outcome ? false : undefined, release.reason ?? release.outcome ?? phase, message]];
  });
}

/** Fills in the fields of the status that follow from the releases and the observation. */
export function present(
  ref: Ref,
  status: FunctionStatus,
  seen: Observation,
  blocked: Problem | undefined,
  now: string,
): FunctionStatus {
  const serving = servingRelease(status);
  const deployed = serving?.plan.includes('deploy') ? serving : undefined;
  const health = deployed && seen.health[deployed.number];
  const { phase, mood, reason, message } = stateOf(status, seen, blocked);
  const live = availability(serving, health);
  const headline = firstLine(message);
  const verdicts: Verdict[] = [
    ['Ready', mood === 'ready', reason, message],
    ['Available', live.available, live.reason, live.message],
    ['Reconciling', mood === 'reconciling', reason, mood === 'reconciling' ? headline : ''],
    ['Stalled', mood === 'stalled', reason, mood === 'stalled' ? message : ''],
    ...stageVerdicts(status.attempt),
  ];
  return {
    ...status,
    observedGeneration: seen.generation,
    phase: seen.suspended && mood !== 'reconciling' ? 'Suspended' : phase,
    message: headline,
    commit: serving?.commit,
    shortCommit: serving?.commit?.slice(0, 7),
    image: serving?.image,
    url: deployed && `http://${ref.name}.${ref.namespace}.svc`,
    externalUrl: deployed && seen.externalUrl,
    replicas: health?.replicas ?? 0,
    readyReplicas: health?.readyReplicas ?? 0,
    selector: deployed && selectorText(podSelector({ name: ref.name, uid: seen.uid }, deployed.number)),
    conditions: toConditions(verdicts, status.conditions, seen.generation, now),
  };
}
