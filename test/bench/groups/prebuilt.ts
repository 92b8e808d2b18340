import { SHORT_BAKE } from '../../support/releases.ts';
import { podSpecOf, rollOut } from '../bare.ts';
import { failureGuard, nextRelease, released, sendCommand } from '../funcflow.ts';
import { repeat, timed, type Group } from '../group.ts';
import { prebuild, type Prebuilt } from '../images.ts';
import { serving } from '../observe.ts';
import type { Workspace } from '../workspace.ts';

/** These times are about as long as the kubelet's tick, so a median of few runs would be too coarse. */
const ROUNDS = 7;

/** Times a change to a Function until it serves the version. */
async function timeFunction(space: Workspace, name: string, version: string, change: () => Promise<unknown>) {
  const number = nextRelease(space, name);
  const time = await timed(() => change().then(() => serving(space, name, version, failureGuard(space, name))));
  return { time, stages: await released(space, name, number) };
}

async function funcflowRound(space: Workspace, name: string, phase: number) {
  const [old, next] = [await prebuild(space), await prebuild(space)];
  const time = (version: string, change: () => Promise<unknown>) =>
    space.settle(phase).then(() => timeFunction(space, name, version, change));
  const apply = ({ image, version }: Prebuilt) =>
    time(version, () => space.ns.applyFunction(name, { image, ...SHORT_BAKE }));
  return [await apply(old), await apply(next), await time(old.version, () => sendCommand(space, name, 'rollback'))];
}

async function bareRound(space: Workspace, name: string, like: string, phase: number): Promise<number[]> {
  const [old, next] = [await prebuild(space), await prebuild(space)];
  const pod = podSpecOf(space, like);
  const apply = async ({ image, version }: Prebuilt) => {
    await space.settle(phase);
    return timed(() => rollOut(space, name, pod, image).then(() => serving(space, name, version)));
  };
  // Applying the old template again is what `kubectl rollout undo` does.
  return [await apply(old), await apply(next), await apply(old)];
}

export const prebuilt: Group = async ({ space, runs, report }) => {
  const rounds = await repeat(runs(ROUNDS), async (run) => ({
    funcflow: await funcflowRound(space, `function-${run}`, run / runs(ROUNDS)),
    bare: await bareRound(space, `bare-${run}`, `function-${run}`, run / runs(ROUNDS)),
  }));
  for (const [step, work] of ['Prebuilt image, new Function', 'Prebuilt image, changed', 'Rollback'].entries()) {
    report({
      work: `${work}: to serving`,
      samples: rounds.map(({ funcflow }) => funcflow[step]!.time),
      baseline: { name: 'bare Deployment', samples: rounds.map(({ bare }) => bare[step]!) },
      target: { kind: 'within', value: 1.3 },
      stages: rounds.map(({ funcflow }) => funcflow[step]!.stages),
    });
  }
};
