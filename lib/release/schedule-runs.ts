import type { FunctionResource } from '../../crds/function.ts';
import type { FunctionStatus } from '../../crds/status.ts';
import type { Cluster } from '../kube/cluster.ts';
import { labels } from '../kube/names.ts';

/** Each schedule's last result and next run. What is not known now stays as the status has it. */
export function scheduleRunsOf(
  { invocations }: Cluster,
  fn: FunctionResource,
  nextRun: (schedule: string) => { next?: string } | undefined,
): FunctionStatus['scheduleRuns'] {
  const finished = invocations
    .of(fn.metadata)
    .filter(({ status }) => status.finishedAt)
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
  return fn.spec.schedules?.map(({ name }) => {
    const last = finished.find(({ metadata }) => metadata.labels?.[labels.schedule] === name)?.status;
    const before = fn.status.scheduleRuns?.find((one) => one.name === name);
    return {
      ...before,
      name,
      ...nextRun(name),
      ...(last && { lastPhase: last.phase, lastFinishedAt: last.finishedAt }),
    };
  });
}
