import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../support/api.ts';
import { bareDeployment, bareService, podSpecOf } from '../bare.ts';
import { History } from '../builds/history.ts';
import { isReady, releaseCommit, startServing } from '../funcflow.ts';
import { repeat, timed, type Context, type Group } from '../group.ts';
import { prebuild } from '../images.ts';
import { node } from '../projects/node.ts';
import { withWorkspace, type Workspace } from '../workspace.ts';
import { rest, restart } from './rest.ts';

/** The operator and the controllers go on tidying up for a while after a crowd has gone. */
const QUIET_MILLISECONDS = 15_000;

const namesFor = (count: number) => Array.from({ length: count }, (_, index) => `f-${index}`);

function applyFunctions(space: Workspace, count: number, image: string): Promise<number> {
  return timed(async () => {
    await Promise.all(namesFor(count).map((name) => space.ns.applyFunction(name, { image, deploy: { replicas: 0 } })));
    await space.until(() => space.all('Function').filter(isReady).length === count);
  });
}

function applyBare(space: Workspace, count: number, pod: KubeObject, image: string): Promise<number> {
  const objects = namesFor(count).flatMap((name) => [bareDeployment(name, pod, image, 0), bareService(name)]);
  const isObserved = ({ metadata, status }: KubeObject) => status.observedGeneration === metadata.generation;
  return timed(async () => {
    await Promise.all(objects.map((object) => space.ns.apply(object)));
    await space.until(() => space.all('Deployment').filter(isObserved).length === count);
  });
}

/** Releases a Node Function, and returns a way to time source-only changes to it. */
async function sourceChanges({ space, runs }: Context): Promise<() => Promise<number[]>> {
  const history = await History.create(space, node);
  await startServing(space, 'released', await history.commit('first'));
  return () =>
    repeat(runs(5), async (run) => {
      const change = await history.commit('source');
      await space.settle(run / runs(5));
      return (await releaseCommit(space, 'released', change)).milliseconds;
    });
}

/** Each crowd is applied once, whatever `--runs` says, and is removed before the next. */
export const scale: Group = async (context) => {
  const { space, options, report } = context;
  const [many, few] = [options.functions, Math.ceil(options.functions / 10)];
  const { image } = await prebuild(space);
  const timeReleases = await sourceChanges(context);
  const onEmptyCluster = await timeReleases();
  await space.settle();

  const { fewTime, pod } = await withWorkspace(async (crowd) => ({
    fewTime: await applyFunctions(crowd, few, image),
    pod: podSpecOf(crowd, 'f-0'),
  }));
  await sleep(QUIET_MILLISECONDS);
  const bareTime = await withWorkspace((crowd) => applyBare(crowd, many, pod, image));
  await sleep(QUIET_MILLISECONDS);

  await withWorkspace(async (crowd) => {
    const manyTime = await applyFunctions(crowd, many, image);
    // The finalizer is added once a Function's own workflow has started, which waits for the releases.
    const tail = await timed(() =>
      crowd.until(() => crowd.all('Function').every(({ metadata }) => metadata.finalizers)),
    );
    report({
      work: `${many} prebuilt Functions at zero replicas: to all Ready`,
      samples: [manyTime],
      baseline: { name: 'bare Deployments and Services', samples: [bareTime] },
      target: { kind: 'within', value: 3 },
    });
    report({ work: `The same ${many}: from all Ready to each having its own workflow`, samples: [tail] });
    report({
      work: `Time for each Function, among ${many}`,
      samples: [manyTime / many],
      baseline: { name: `among ${few}`, samples: [fewTime / few] },
      // "Flat", with room for the noise of a single run.
      target: { kind: 'within', value: 1.2 },
    });
    await rest(context, crowd, async () =>
      report({
        work: `One source-only release while ${many} rest: to serving`,
        samples: await timeReleases(),
        baseline: { name: 'empty cluster', samples: onEmptyCluster },
        target: { kind: 'within', value: 1.2 },
      }),
    );
    if (options.restart) await restart(context, crowd);
  });
};
