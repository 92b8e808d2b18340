import { podInputs, specInputs } from '../../kube/inputs.ts';
import { logTail } from '../../kube/logs.ts';
import { storeLog } from '../../kube/stored-logs.ts';
import type { BuildPlan, Order } from '../plan.ts';
import type { BuildServices } from '../services.ts';
import { podOf } from './attach.ts';
import { BUILD_CONTAINER, LOG_MARKS } from './commands.ts';

/** Keeps what a build had printed when its release was cancelled or replaced. */
export async function storeStoppedLog(
  { cluster, builders, inputs }: BuildServices,
  order: Order,
  plan: BuildPlan,
  release: number,
): Promise<void> {
  const { fn } = order;
  const job = builders.jobOf(fn);
  const pod = job && podOf(cluster, order, job);
  const all = pod ? await logTail(cluster.kube, pod.metadata, BUILD_CONTAINER, 5000) : '';
  const log = all.split(`${LOG_MARKS.start}\n`).at(-1);
  // Then the pod's last build is an earlier one.
  if (!log || log.includes(LOG_MARKS.end)) return;
  const mask = await inputs.mask(fn.metadata.namespace, [...specInputs(fn.spec), ...podInputs({ env: plan.env })]);
  await storeLog(cluster.kube, fn, release, 'log', mask(log));
}
