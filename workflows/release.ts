import { CancellationScope } from '@temporalio/workflow';
import type { Progress, ReleaseSubject } from '../lib/temporal/protocol.ts';
import { ReleaseRun, ReleaseStopped } from './release-run.ts';

/**
 * Takes one Release from source to traffic. A step that has no work, or that an earlier run has done, is skipped, so a
 * new run can take over at any point. Each undo is registered before its step.
 */
export function releaseWorkflow(subject: ReleaseSubject, start: Progress): Promise<string> {
  const release = new ReleaseRun(subject, start);
  // Request Cancellation arrives as `cancel`, and must not interrupt the undo.
  return CancellationScope.nonCancellable(async () => {
    try {
      await release.run('clone');
      release.undoLater('build', 'removeBuild');
      await release.run('build');
      await release.run('push');
      release.undoLater('deploy', 'withdraw');
      await release.run('deploy');
      await release.run('invoke');
      await release.waitForApproval();
      await release.run('approve');
      await release.run('canary');
      await release.run('promote');
      await release.waitOutBake();
      await release.run('bake');
      await release.run('retire');
    } catch (error) {
      if (!(error instanceof ReleaseStopped)) throw error;
      await release.undo();
    }
    return release.end();
  });
}
