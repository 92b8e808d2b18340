import type { FunctionResource } from '../../crds/function.ts';
import type { FunctionStatus } from '../../crds/status.ts';
import type { Cluster } from '../kube/cluster.ts';
import { labels } from '../kube/names.ts';
import type { Schedules } from '../temporal/schedules.ts';

/** Each schedule's last result and next run. What is not known now stays as the status has it. */
export function scheduleRunsOf(
  { invocations }: Cluster,
  fn: FunctionResource,
  schedules: Schedules,
): FunctionStatus['scheduleRuns'] {
  const finished = invocations
    .of(fn.metadata)
    .filter(({ status }) => status.finishedAt)
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
  return fn.spec.schedules?.map(({ name }) => {
    const last = finished.find(({ metadata }) => metadata.labels?.[labels.schedule] === name)?.status;
    const before = fn.status.scheduleRuns?.find((one) => one.name === name);
    const results = [
      { lastPhase: last?.phase, lastFinishedAt: last?.finishedAt },
      { lastPhase: 'Refused', lastFinishedAt: schedules.refusedAt(fn, name) },
      { lastPhase: before?.lastPhase, lastFinishedAt: before?.lastFinishedAt },
    ].flatMap(({ lastPhase, lastFinishedAt }) => (lastFinishedAt ? { lastPhase, lastFinishedAt } : []));
    const [newest] = results.sort((a, b) => b.lastFinishedAt.localeCompare(a.lastFinishedAt));
    return { ...before, name, ...schedules.nextRun(fn, name), ...newest };
  });
}
