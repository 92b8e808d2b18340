import { kinds, type Ref } from '../crds/kinds.ts';
import { buildJobName } from '../crds/names.ts';
import type { StepInput } from '../crds/protocol.ts';
import { build } from './build/build.ts';
import { clone } from './clone/clone.ts';
import { deploy } from './deploy/deploy.ts';
import { promote } from './deploy/promote.ts';
import { repair, withdraw } from './deploy/repair.ts';
import { awaitFunction, call, loadInvocation, writeInvocation } from './invoke/invocation.ts';
import { invoke } from './invoke/invoke.ts';
import { push } from './push/push.ts';
import { runSchedule } from './schedules/run.ts';
import { syncSchedules } from './schedules/sync.ts';
import type { Services } from './services.ts';
import { finalize, load, observe } from './status/lifecycle.ts';
import { writeStatus } from './status/write.ts';
import { step } from './step.ts';

function removeBuild({ cluster }: Services, input: StepInput): Promise<void> {
  const job: Ref = { namespace: input.namespace, name: buildJobName(input, input.release) };
  return cluster.kube.delete(kinds.job, job);
}

const steps = { clone, build, push, deploy, invoke, promote };
const others = {
  removeBuild,
  withdraw,
  load,
  observe,
  repair,
  writeStatus,
  finalize,
  syncSchedules,
  runSchedule,
  loadInvocation,
  writeInvocation,
  awaitFunction,
  call,
};

type Bound<F> = F extends (services: Services, ...args: infer A) => infer R ? (...args: A) => R : never;

export type Activities = Record<keyof typeof steps, ReturnType<typeof step>> & {
  [Name in keyof typeof others]: Bound<(typeof others)[Name]>;
};

export function createActivities(services: Services): Activities {
  return Object.fromEntries([
    ...Object.entries(steps).map(([name, run]) => [name, step(services, run)]),
    ...Object.entries(others).map(([name, run]) => [
      name,
      (run as (services: Services) => unknown).bind(undefined, services),
    ]),
  ]) as Activities;
}
