// What a release's workflow knows and shows. What users wrote goes only inside fences.

import type { FunctionResource } from '../../crds/function.ts';
import type { Release } from '../../crds/release.ts';
import { subjectOf, type Builds } from '../build/builds.ts';
import { functionWorkflowId } from '../kube/names.ts';
import type { KubeServices } from '../kube/services.ts';
import { paragraphs, verbatim } from '../support/markdown.ts';
import type { Settings } from '../support/settings.ts';
import { workflowPath, type Progress } from '../temporal/protocol.ts';
import { isStalled, servingRelease } from './history.ts';
import { releasesOf } from './serving-state.ts';
import { neededSteps, startsNoPods } from './steps.ts';

export const GONE: Progress = {
  version: Number.MAX_SAFE_INTEGER,
  steps: [],
  outcome: 'Cancelled',
  finished: true,
  summary: 'The Release or its Function was deleted',
  page: '### Deleted',
};

export function stepLine(release: Release): string {
  const { steps, step, outcome } = release.status;
  const words = neededSteps(release).map((name) => {
    const done = steps.find((one) => one.name === name);
    if (done) return `${name} ✓ ${(done.milliseconds / 1000).toFixed(1)} s`;
    return name === step ? `**${name} ${outcome ? '✗' : '…'}**` : name;
  });
  return words.join(' → ');
}

export function workflowLink({ temporalNamespace }: Settings, text: string, workflowId = ''): string {
  return `[${text}](${workflowPath(temporalNamespace, workflowId)})`;
}

export function servingLine(serving: Release | undefined): string {
  if (!serving) return 'Nothing is serving.';
  const { commit } = serving.status;
  const verb = serving.spec.deploy.enabled ? 'serving' : 'built';
  return `Release ${serving.spec.number} is ${verb}${commit ? `, at commit ${commit.slice(0, 12)}` : ''}.`;
}

function headline({ spec: { number }, status: { outcome, step, bakeUntil, canary, weight } }: Release): string {
  if (outcome === 'Succeeded') return `Release ${number} succeeded`;
  if (outcome)
    return `Release ${number} ${outcome === 'Failed' ? 'failed' : `was ${outcome.toLowerCase()}`} at ${step}`;
  if (step === 'canary' && canary) return `Release ${number} is a canary with ${weight}% of the requests`;
  if (step === 'approve') return `Release ${number} is verified, and waits for approve`;
  return step === 'bake' && bakeUntil
    ? `Release ${number} has traffic, and bakes until ${bakeUntil}`
    : `Release ${number} is at ${step}`;
}

/** True for a step with nothing to wait for. A new commit is often pushed before its release has begun. */
function isBrief(builds: Builds, fn: FunctionResource | undefined, release: Release): boolean {
  const { spec, status } = release;
  if (status.attempts ?? status.template) return false;
  const takesResults = spec.trigger === 'NewCommit' && !status.artifact;
  return startsNoPods(spec) || Boolean(fn && takesResults && builds.hasPushed(subjectOf({ fn, release })));
}

export function progressOf(
  { cluster, settings, builds }: KubeServices & { builds: Builds },
  release: Release | undefined,
): Progress {
  const fn = release && cluster.functions.get({ ...release.metadata, name: release.spec.function });
  if (!release) return GONE;
  const { spec, status } = release;
  const { outcome, step, message, undone, commit, image, finishedAt } = status;
  const serving = servingLine(fn && servingRelease(releasesOf(cluster, fn)));
  const wasStopped = outcome !== undefined && outcome !== 'Succeeded';
  const undoLine =
    wasStopped && finishedAt && (undone?.length ? `Undone: ${undone.join('; ')}.` : 'Nothing had to be undone.');
  const overview = workflowLink(
    settings,
    "the Function's workflow",
    functionWorkflowId(settings.cluster, { ...release.metadata, name: spec.function }),
  );
  const facts = [commit && `commit ${commit}`, image].filter(Boolean).join('\n');
  return {
    version: Number(release.metadata.resourceVersion),
    steps: spec.steps,
    step: outcome === 'Succeeded' ? undefined : step,
    isBrief: isBrief(builds, fn, release) || undefined,
    outcome,
    finished: Boolean(finishedAt),
    bakeUntil: status.bakeUntil,
    isApproved: Boolean(status.approvedAt) || undefined,
    retryRequestedAt: status.retryRequestedAt,
    reason: status.reason,
    summary: [`${headline(release)}${message ? `: ${message}` : '.'}`, undoLine, serving].filter(Boolean).join('\n'),
    page: paragraphs(
      `### ${headline(release)}`,
      message && verbatim(message),
      undoLine,
      finishedAt ? `When it ended: ${serving}` : serving,
      stepLine(release),
      facts && verbatim(facts),
      `For the state now${isStalled(release) ? ', and to send `retry`' : ''}, see ${overview}.`,
    ),
  };
}
