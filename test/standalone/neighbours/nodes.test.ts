import { setTimeout as sleep } from 'node:timers/promises';
import { useDefaultKubeProxy } from '../../support/default-proxy.ts';
import { eventually, expect, kubectl, services, system, test, type Namespace } from '../../support/index.ts';
import { startLoad } from '../../support/load.ts';
import { routerPods, untilRouted } from '../../support/routing.ts';
import { livePods, release, saying } from '../../support/serving.ts';
import { addSecondNode, callTraefik, startTraefik, TRAEFIK } from './support.ts';

useDefaultKubeProxy();

const hostOf = (ns: Namespace) => `hello.${ns.name}.svc.cluster.local`;
const nodesOf = (pods: any[]) =>
  pods
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map(({ spec }) => spec.nodeName)
    .sort();
const specOf = (ns: Namespace, text: string, deploy: object = { replicas: 2 }) =>
  saying(text, { ...deploy, route: { host: hostOf(ns) } }, { rollout: { bake: '0s' }, build: { sbom: false } });

/** Through Traefik, and through the Service. */
async function startLoads(ns: Namespace) {
  await eventually(async () => (await callTraefik(hostOf(ns))).status === 200);
  const loads = [
    await startLoad(ns, 'hello', { via: TRAEFIK, pause: 20 }),
    await startLoad(ns, 'hello', { pause: 20 }),
  ];
  return {
    untilAnswer: (text: string) => Promise.all(loads.map((load) => load.untilAnswer(text, ['fresh']))),
    async failures() {
      const reports = await Promise.all(loads.map((load) => load.stop()));
      console.log(`Requests through Traefik and through the Service: ${reports.map(({ requests }) => requests)}`);
      return reports.flatMap(({ failures }) => failures);
    },
  };
}

/** Moves one router to the second node, and waits until both are ready. */
async function spreadRouters() {
  await system.delete('Pod', (await routerPods())[0].metadata.name);
  await eventually(async () => expect(nodesOf(await routerPods())).toEqual(['sandbox', 'second']));
  await system.kubectl('rollout', 'status', 'deployment/funcflow-router');
}

test('ten releases under load on two nodes lose no request', async ({ ns }) => {
  await addSecondNode();
  startTraefik('kubernetesingress');
  await release(ns, specOf(ns, 'v0'));
  const loads = await startLoads(ns);
  for (let version = 1; version <= 10; version++) {
    await release(ns, specOf(ns, `v${version}`));
    await loads.untilAnswer(`v${version}`);
  }
  await eventually(async () => expect(await ns.list('Pod')).toHaveLength(2));
  expect(await loads.failures()).toEqual([]);
});

test.for([
  ['its own pods', { replicas: 2 }],
  ['the routers', { autoscale: { min: 2, max: 2, concurrency: 50 } }],
] as const)(
  'draining a node loses no request to a function with two replicas, served by %s',
  async ([, deploy], { ns }) => {
    await addSecondNode();
    startTraefik('kubernetesingress');
    await spreadRouters();
    await release(ns, specOf(ns, 'hi', deploy));
    if ('autoscale' in deploy) await untilRouted(ns, 'hi');
    expect(nodesOf(await livePods(ns))).toEqual(['sandbox', 'second']);
    const loads = await startLoads(ns);
    await kubectl('drain', 'second', '--delete-emptydir-data', '--timeout=180s');
    await ns.waitFor('hello', ({ status }) => status.readyReplicas === 2);
    expect(await loads.failures()).toEqual([]);
    expect(nodesOf(await livePods(ns))).toEqual(['sandbox', 'sandbox']);
  },
);

test('once Kubernetes has seen that a node is lost, a function and its routers serve from the other', async ({
  ns,
}) => {
  await addSecondNode();
  await spreadRouters();
  const deploy = { autoscale: { min: 2, max: 2, concurrency: 50 } };
  await release(ns, saying('one', deploy));
  await untilRouted(ns, 'one');
  expect(nodesOf(await livePods(ns))).toEqual(['sandbox', 'second']);
  await services.stop('second-node');
  await ns.waitFor('hello', ({ status }) => status.readyReplicas === 1);
  await sleep(5000);

  await using load = await startLoad(ns, 'hello');
  await release(ns, saying('two', deploy));
  await load.untilAnswer('two');
  expect((await load.stop()).failures).toEqual([]);
});
