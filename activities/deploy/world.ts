import type { FunctionResource } from '../../crds/function.ts';
import { releaseName } from '../../crds/names.ts';
import { reachedTraffic, runningRelease, servingRelease } from '../../crds/observation.ts';
import type { Cluster } from '../clients/cluster.ts';
import type { Workload, World } from './dependent.ts';
import { deployment } from './dependents/deployment.ts';
import { cachedRecord, chosenScale, readRecord, type ReleaseRecord } from './record.ts';

/** The size that a release starts at, and the bounds of its autoscaler. */
export function scaleOf(fn: FunctionResource, record: ReleaseRecord): Pick<Workload, 'replicas' | 'autoscale'> {
  const { replicas, autoscale } = chosenScale(fn, record);
  if (record.target === 'knative')
    return { replicas: replicas === 0 ? 0 : (autoscale?.min ?? (autoscale ? 0 : (replicas ?? 0))) };
  if (!autoscale || replicas === 0) return { replicas: replicas ?? 1 };
  const min = Math.max(1, autoscale.min ?? 1);
  return { replicas: min, autoscale: { min, max: autoscale.max, cpu: autoscale.cpu ?? 80 } };
}

/** Derives the world from the status and the stores. `undefined` when the serving release's record is not there. */
export function worldOf(cluster: Cluster, fn: FunctionResource): World | undefined {
  const { metadata, status } = fn;
  const liveReplicas = (number: number | undefined): number =>
    Number(
      cluster.storeOf(deployment).get({ ...metadata, name: releaseName(metadata, number ?? 0) })?.spec?.replicas ?? 0,
    );

  function workload(number: number, atLeast: number): Workload | undefined {
    const record = cachedRecord(cluster, fn, number);
    if (!record) return undefined;
    const { replicas, autoscale } = scaleOf(fn, record);
    // The autoscaler owns the count, and a new release starts at the size that is serving.
    const scaled = autoscale ? liveReplicas(number) || liveReplicas(status.serving) : 0;
    return {
      number,
      name: releaseName(metadata, number),
      record,
      autoscale,
      replicas: scaled || Math.max(replicas, atLeast),
    };
  }

  const served = servingRelease(status);
  const called = cluster.invocations.of(metadata).some((invocation) => !invocation.status.finishedAt);
  const serving = served?.plan.includes('deploy') ? workload(served.number, called ? 1 : 0) : undefined;
  if (served?.plan.includes('deploy') && !serving) return undefined;

  const running = runningRelease(status);
  const tried = running?.stage === 'deploy' || running?.stage === 'invoke' || running?.stage === 'promote';
  const promoting = tried && reachedTraffic(running);
  // Even a Function at zero replicas needs one pod to pass its gate.
  const needsPod = called || (running?.plan.includes('invoke') && !promoting);
  const candidate = running && tried ? workload(running.number, needsPod ? 1 : 0) : undefined;
  return { fn, serving, candidate, routed: (promoting && candidate) || serving, recovering: cluster.recovering };
}

/** Fetches the records that the world rests on, for a worker whose watch has not brought them yet. */
export async function fetchRecords(cluster: Cluster, fn: FunctionResource): Promise<void> {
  const running = runningRelease(fn.status);
  const numbers = [
    fn.status.serving,
    running?.stages.some(({ name }) => name === 'push' || name === 'deploy') ? running.number : undefined,
  ];
  for (const number of numbers) if (number) await readRecord(cluster, fn, number);
}
