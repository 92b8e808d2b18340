import type { Services } from '../../activities/services.ts';
import { functionWorkflowId, invocationWorkflowId, keyOf } from '../../lib/kube/names.ts';
import { WORKFLOW_TYPES } from '../../lib/temporal/protocol.ts';
import type { FollowUpStarter } from './follow-ups.ts';
import type { InvocationStarter } from './invocations.ts';
import type { OverviewWatcher } from './overviews.ts';
import type { ReleaseWatcher } from './releases.ts';
import type { Expectation } from './sweeper.ts';

export interface Watchers {
  overviews: OverviewWatcher;
  releases: ReleaseWatcher;
  invocations: InvocationStarter;
  followUps: FollowUpStarter;
}

/** Which workflows should be open: one for each Function, and one for each unfinished Release, follow-up and Invocation. */
export function expectationsOf(
  services: Services,
  { overviews, releases, invocations, followUps }: Watchers,
): Expectation[] {
  const { cluster, settings, workflows, backlog } = services;
  const functions: Expectation = {
    type: WORKFLOW_TYPES.function,
    expected: () =>
      new Map(
        cluster.functions
          .all()
          .map((fn) => [
            functionWorkflowId(settings.cluster, fn.metadata),
            { version: services.overviews.versionOf(fn), fix: () => overviews.queue.add(keyOf(fn.metadata)) },
          ]),
      ),
    onOrphan: (id) => workflows.wake(id),
    isBusy: () => overviews.queue.depth > 0 || backlog.isLong,
  };
  const unfinishedReleases: Expectation = {
    type: WORKFLOW_TYPES.release,
    expected: () =>
      new Map(
        releases
          .unfinished()
          .map((release) => [releases.workflowIdOf(release), { fix: () => releases.add(release, true) }]),
      ),
    onOrphan: (id) => workflows.wake(id),
    isBusy: () => releases.queue.depth > 0 || releases.admissions.waiting > 0 || backlog.isLong,
  };
  const unfinishedInvocations: Expectation = {
    type: WORKFLOW_TYPES.invocation,
    expected: () =>
      new Map(
        cluster.invocations
          .all()
          .filter(({ status }) => !status.finishedAt)
          .map(({ metadata }) => [
            invocationWorkflowId(settings.cluster, metadata),
            { fix: () => invocations.force(metadata) },
          ]),
      ),
    onOrphan(id) {
      const [, namespace = '', , name = ''] = id.split('/');
      invocations.force({ namespace, name });
    },
    isBusy: () => invocations.queue.depth > 0,
  };
  const unfinishedFollowUps: Expectation = {
    type: WORKFLOW_TYPES.followUp,
    expected: () =>
      new Map(
        cluster.releases
          .all()
          .flatMap((release) =>
            (release.status.followUps ?? []).map(
              (name) => [followUps.workflowIdOf(release, name), { fix: () => followUps.force(release) }] as const,
            ),
          ),
      ),
    // Its next attempt finds nothing to do.
    onOrphan: () => undefined,
    isBusy: () => followUps.queue.depth > 0,
  };
  return [functions, unfinishedReleases, unfinishedInvocations, unfinishedFollowUps];
}
