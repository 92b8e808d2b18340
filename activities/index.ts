import type { StepName } from '../crds/release.ts';
import { approve } from './approve.ts';
import { attest } from './attest.ts';
import { awaitFunction } from './await-function.ts';
import { awaitInvocation } from './await-invocation.ts';
import { bake } from './bake.ts';
import { build } from './build.ts';
import { call } from './call.ts';
import { canary } from './canary.ts';
import { clone } from './clone.ts';
import { deploy } from './deploy.ts';
import { describeFunction } from './describe-function.ts';
import { finishFollowUp } from './finish-follow-up.ts';
import { finishRelease } from './finish-release.ts';
import { handOver } from './hand-over.ts';
import { invoke } from './invoke.ts';
import { loadInvocation } from './load-invocation.ts';
import { notify } from './notify.ts';
import { promote } from './promote.ts';
import { push } from './push.ts';
import { readRelease } from './read-release.ts';
import { removeBuild } from './remove-build.ts';
import { requestCancellation } from './request-cancellation.ts';
import { retire } from './retire.ts';
import { runSchedule } from './run-schedule.ts';
import type { Services } from './services.ts';
import { stepActivity, type StepWork } from './step.ts';
import { submitSignal } from './submit-signal.ts';
import { withdraw } from './withdraw.ts';
import { writeInvocation } from './write-invocation.ts';

const steps: Record<StepName, StepWork> = {
  clone,
  build,
  push,
  deploy,
  invoke,
  approve,
  canary,
  promote,
  bake,
  retire,
};
const others = {
  removeBuild,
  withdraw,
  readRelease,
  finishRelease,
  requestCancellation,
  submitSignal,
  describeFunction,
  handOver,
  runSchedule,
  awaitInvocation,
  loadInvocation,
  writeInvocation,
  awaitFunction,
  call,
  notify,
  attest,
  finishFollowUp,
};

type Bound<F> = F extends (services: Services, ...args: infer A) => infer R ? (...args: A) => R : never;

export type Activities = Record<StepName, ReturnType<typeof stepActivity>> & {
  [Name in keyof typeof others]: Bound<(typeof others)[Name]>;
};

export function createActivities(services: Services): Activities {
  return Object.fromEntries([
    ...Object.entries(steps).map(([name, work]) => [name, stepActivity(services, name as StepName, work)]),
    ...Object.entries(others).map(([name, run]) => [
      name,
      (run as (services: Services) => unknown).bind(undefined, services),
    ]),
  ]) as Activities;
}
