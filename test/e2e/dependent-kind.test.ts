import type { Services } from '../../activities/services.ts';
import type { Ref } from '../../crds/metadata.ts';
import { Kube } from '../../lib/kube/client.ts';
import { Cluster } from '../../lib/kube/cluster.ts';
import { Informer } from '../../lib/kube/informer.ts';
import { Inputs } from '../../lib/kube/inputs.ts';
import { functionStatusOf } from '../../lib/release/function-status.ts';
import { observe } from '../../lib/release/observe.ts';
import { readinessOf } from '../../lib/release/readiness.ts';
import { Repairs } from '../../lib/release/repair.ts';
import type { Dependent } from '../../lib/serving/dependent.ts';
import { dependents } from '../../lib/serving/dependents/index.ts';
import { FunctionWatcher } from '../../src/watcher/functions.ts';
import { eventually, expect, IMAGES, sandbox, test, type Namespace } from '../support/index.ts';
import { conditionOf, release, saying, untilGone } from '../support/serving.ts';

/** The whole of a new kind: a cache beside each Function that has a route. */
const cache: Dependent = {
  kind: { apiVersion: 'apps/v1', kind: 'StatefulSet', plural: 'statefulsets' },
  desired({ fn, serving }) {
    if (!serving || !fn.spec.deploy.route) return [];
    const labels = { cache: fn.metadata.name };
    const containers = [{ name: 'cache', image: IMAGES.pause }];
    const template = { metadata: { labels }, spec: { containers, schedulingGates: [{ name: 'test/held' }] } };
    return [{ spec: { replicas: 1, selector: { matchLabels: labels }, template } }];
  },
  notReady: ({ status }) =>
    status?.readyReplicas ? undefined : { reason: 'CacheNotReady', message: 'The cache is starting' },
};

/** A kind that has no spec. */
const address: Dependent = {
  kind: { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' },
  desired: ({ fn }) => (fn.spec.deploy.route ? [{ data: { host: fn.spec.deploy.route.host } }] : []),
};

/**
 * Runs the operator's own watches and repair in this process, with one more kind. The installed operator
 * does not know that kind, so here each change runs the repair directly, and the status is worked out, not written.
 */
async function operateWith(added: Dependent, ns: Namespace) {
  const cluster = new Cluster(new Kube({ kubeconfig: sandbox.kubeconfig }), [...dependents, added]);
  const services = { cluster, inputs: new Inputs(cluster) } as Services;
  const stop = new AbortController();
  const stores = cluster.stores.filter(({ options }) => !options.clusterScoped);
  await Promise.all(stores.map((store) => new Informer(cluster.kube, store, ns.name).start(stop.signal, console.warn)));

  const repairs = new Repairs(cluster, [...dependents, added]);
  const run = async (ref: Ref) => (stop.signal.aborted || (await repairs.run(ref)), {});
  new FunctionWatcher(cluster, { run }, console.warn).start();
  return {
    async readiness() {
      const situation = (await observe(services, { namespace: ns.name, name: 'hello' }))!;
      const readiness = readinessOf(situation, { waiting: repairs.waiting(situation.fn) });
      return conditionOf({ status: functionStatusOf(situation, readiness) }, 'Ready');
    },
    [Symbol.dispose]: () => stop.abort(),
  };
}

const routed = (host: string) => saying('hi', { route: { host } });

test.concurrent('a new kind gets watching, repair, readiness and pruning', async ({ ns }) => {
  const { metadata } = await release(ns, routed('a.example.com'));
  using operator = await operateWith(cache, ns);
  const made = await eventually(() => ns.get('StatefulSet', 'hello'));
  expect(made.metadata.ownerReferences).toMatchObject([{ uid: metadata.uid, controller: true }]);

  await eventually(async () =>
    expect(await operator.readiness()).toMatchObject({ status: 'False', reason: 'CacheNotReady' }),
  );
  await eventually(() => ns.patch('Pod', 'hello-0', { spec: { schedulingGates: null } }));
  await eventually(async () => expect((await operator.readiness()).status).toBe('True'));

  await ns.patch('StatefulSet', 'hello', { spec: { minReadySeconds: 9 } });
  await eventually(async () => expect((await ns.get('StatefulSet', 'hello')).spec).toEqual(made.spec));
  await ns.delete('StatefulSet', 'hello');
  await eventually(async () => expect((await ns.get('StatefulSet', 'hello')).metadata.uid).not.toBe(made.metadata.uid));

  await release(ns, saying('hi'));
  await untilGone(ns, 'StatefulSet');
});

test.concurrent('so does a kind that has no spec', async ({ ns }) => {
  await release(ns, routed('a.example.com'));
  using operator = await operateWith(address, ns);
  const untilHost = (host: string) =>
    eventually(async () => expect((await ns.get('ConfigMap', 'hello')).data).toEqual({ host }));
  await untilHost('a.example.com');
  await ns.patch('ConfigMap', 'hello', { data: { added: 'key' } });
  await untilHost('a.example.com');
  await release(ns, routed('b.example.com'));
  await untilHost('b.example.com');
  await eventually(async () => expect((await operator.readiness()).status).toBe('True'));

  await release(ns, saying('hi'));
  await untilGone(ns, 'ConfigMap');
});
