import type { FunctionResource } from '../crds/function.ts';
import type { Release } from '../crds/release.ts';
import { workloadName } from '../lib/kube/names.ts';
import { lastExit } from '../lib/kube/pods.ts';
import { BAKE_FAILURES, servingRelease } from '../lib/release/history.ts';
import { refreshStores } from '../lib/release/observe.ts';
import { releasesOf } from '../lib/release/serving-state.ts';
import { podsOf } from '../lib/serving/health.ts';
import { withPodLog } from '../lib/serving/pod-log.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { Services } from './services.ts';
import { readSubject } from './step.ts';

/** The cause of a crash during the bake. Traffic did not wait for it to be read. */
async function withCrashLog(services: Services, fn: FunctionResource, release: Release): Promise<string | undefined> {
  const { reason, promotedAt, message = '', workload = '' } = release.status;
  if (!promotedAt || reason !== BAKE_FAILURES.crashed) return release.status.message;
  const pod = podsOf(services.cluster, fn, { name: workload }).find((one) =>
    one.status.containerStatuses?.some(lastExit),
  );
  return withPodLog(services, fn, release, pod, message);
}

/** Undoes deploy and promote: traffic is with the last good release, and this one's pods go. */
export function withdraw(services: Services, subject: Subject): Promise<void> {
  return withHeartbeat(async () => {
    const { fn, release } = (await readSubject(services, subject)) ?? {};
    if (!fn || !release?.status.template) return;
    if (!release.status.undone) {
      await refreshStores(services.cluster, fn);
      const serving = servingRelease(releasesOf(services.cluster, fn));
      const undone = [
        ...((release.status.promotedAt ?? release.status.canary) && serving
          ? [`sent traffic back to release ${serving.spec.number}`]
          : []),
        ...(release.status.workload === workloadName(fn.metadata, release.spec.number) ? ['removed its pods'] : []),
      ];
      const message = await withCrashLog(services, fn, release);
      await services.records.update(release, () => ({ undone, message }));
    }
    const trouble = await services.repairs.run(fn.metadata);
    if (trouble?.essential) throw trouble.error;
  });
}
