import { buildFailure } from '../lib/build/failure.ts';
import { buildsImage } from '../lib/build/runtimes/runtime.ts';
import { storeLog } from '../lib/kube/stored-logs.ts';
import { isTerminal } from '../lib/support/errors.ts';
import type { Step } from '../lib/support/step.ts';
import type { Services } from './services.ts';
import { requireCurrentSpec } from './step.ts';

/** Installs and compiles what the registry does not have yet. */
export async function build({ builds, builders, builderKeeper, cluster }: Services, step: Step): Promise<void> {
  const { fn, release, attempt, result } = step;
  await requireCurrentSpec(step);
  const { plan, stored, run } = await builds.layers(step);
  const failure = run?.code
    ? buildFailure(fn, run.code, run.log, attempt, buildsImage(plan.project.recipe))
    : undefined;
  const logged =
    run && (!failure || isTerminal(failure)) && storeLog(cluster.kube, fn, release.spec.number, 'log', run.log);
  const job = failure && builders.jobOf(fn);
  const [built] = await Promise.all([stored, logged, job && builders.remove(job)]);
  if (failure) throw failure;
  if (run) builderKeeper.saveLater(fn, run.cache, Boolean(release.spec.rebuild));
  Object.assign(result, { built, bases: plan.bases, cache: plan.tags.cache });
}
