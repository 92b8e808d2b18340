import { api, consistently, eventually, expect, test, type Namespace } from '../support/index.ts';
import { SHORT_BAKE } from '../support/releases.ts';
import { conditionOf, onlyDeployment, podNames, release, saying, untilGone, untilSays } from '../support/serving.ts';

function untilReady(ns: Namespace, count: number) {
  return ns.waitFor('hello', ({ status }) => status.readyReplicas === count && status.replicas === count);
}

test.concurrent('kubectl scale works with replicas unset, down to zero, and makes no release', async ({ ns }) => {
  const { source } = saying('hi');
  await release(ns, { source });
  const [pod] = await podNames(ns);
  expect(await ns.find('PodDisruptionBudget', 'hello')).toBeUndefined();

  await ns.kubectl('scale', 'fn/hello', '--replicas=2');
  const { status } = await untilReady(ns, 2);
  expect(await podNames(ns)).toContain(pod);
  expect(await ns.list('Pod', status.selector)).toHaveLength(2);
  await eventually(async () => {
    const budget = await ns.get('PodDisruptionBudget', 'hello');
    expect(budget.status).toMatchObject({ currentHealthy: 2, disruptionsAllowed: 1 });
  });

  await ns.kubectl('scale', 'fn/hello', '--current-replicas=2', '--replicas=0');
  expect(conditionOf(await untilReady(ns, 0), 'Ready')).toMatchObject({ status: 'True', reason: 'ScaledToZero' });
  await untilGone(ns, 'PodDisruptionBudget');

  await ns.patch('Function', 'hello', { spec: { deploy: { replicas: null } } });
  expect((await untilReady(ns, 1)).status.attempt.number).toBe(1);
  await untilSays(ns, 'hi');
});

test.concurrent('a release at zero replicas passes its gate on one pod, and returns to zero', async ({ ns }) => {
  const { status } = await release(ns, saying('hi', { replicas: 0 }, { invoke: {} }));
  expect(status.invoke).toMatchObject({ statusCode: 200, body: 'hi' });
  expect(conditionOf(await untilReady(ns, 0), 'Ready').reason).toBe('ScaledToZero');
});

test.concurrent(
  'a first release with no pods and no gate is one step, and serves once it is scaled',
  async ({ ns }) => {
    const { status } = await release(ns, saying('hi', { replicas: 0 }));
    expect(status.attempt.stages.at(-1).name).toBe('deploy');
    expect(await ns.list('Service')).toHaveLength(1);
    await release(ns, saying('hi', { replicas: 1 }));
    await untilReady(ns, 1);
    await eventually(async () => expect((await ns.call('hello')).body).toBe('hi'));
  },
);

// The sandbox has no metrics server, so the test writes the scale subresource as the autoscaler would.
test.concurrent("an autoscaler's count is left alone, and the next release starts at it", async ({ ns }) => {
  const autoscale = { min: 1, max: 4, cpu: 50 };
  await release(ns, saying('one', { autoscale }));
  const { name } = (await onlyDeployment(ns)).metadata;
  expect((await ns.get('HorizontalPodAutoscaler', 'hello')).spec).toMatchObject({
    scaleTargetRef: { kind: 'Deployment', name },
    minReplicas: 1,
    maxReplicas: 4,
    metrics: [{ resource: { name: 'cpu', target: { averageValue: '250m' } } }],
  });
  const [pod] = await podNames(ns);

  const scale = `/apis/apps/v1/namespaces/${ns.name}/deployments/${name}/scale`;
  await api('PUT', scale, { metadata: { name, namespace: ns.name }, spec: { replicas: 2 } });
  await untilReady(ns, 2);
  const pods = await podNames(ns);
  expect(pods).toContain(pod);
  await ns.patch('Deployment', name, { spec: { minReadySeconds: 7 } });
  await eventually(async () => (await ns.get('Deployment', name)).spec.minReadySeconds === undefined);
  const widened = await release(ns, saying('one', { autoscale: { ...autoscale, max: 5 } }));
  expect(widened.status.attempt.number).toBe(1);
  await consistently(async () => expect(await podNames(ns)).toEqual(pods));

  expect((await release(ns, saying('two', { autoscale }, SHORT_BAKE))).status.readyReplicas).toBe(2);
  const next = await onlyDeployment(ns);
  expect(next.spec.replicas).toBe(2);
  expect((await ns.get('HorizontalPodAutoscaler', 'hello')).spec.scaleTargetRef.name).toBe(next.metadata.name);

  await release(ns, saying('two'));
  await untilGone(ns, 'HorizontalPodAutoscaler');
  expect((await untilReady(ns, 1)).status.attempt.number).toBe(2);
});

// The sandbox has no ingress controller, so no request goes through the Ingress.
test.concurrent('a route makes an Ingress, which follows the spec with no release', async ({ ns }) => {
  const host = 'hello.example.com';
  const route = { host, path: '/api', ingressClassName: 'edge', tlsSecretName: 'cert', annotations: { team: 'a' } };
  expect((await release(ns, saying('hi', { route }))).status.externalUrl).toBe(`https://${host}/api`);
  const backend = { service: { name: 'hello', port: { number: 80 } } };
  expect(await ns.get('Ingress', 'hello')).toMatchObject({
    metadata: { annotations: { team: 'a' } },
    spec: {
      ingressClassName: 'edge',
      tls: [{ hosts: [host], secretName: 'cert' }],
      rules: [{ host, http: { paths: [{ path: '/api', backend }] } }],
    },
  });

  // A field that has been repaired must still go when the spec drops it.
  await ns.patch('Ingress', 'hello', { spec: { ingressClassName: 'other' } });
  await eventually(async () => (await ns.get('Ingress', 'hello')).spec.ingressClassName === 'edge');
  await release(ns, saying('hi', { route: { host } }));
  await eventually(async () => {
    const { metadata, spec } = await ns.get('Ingress', 'hello');
    expect(Object.keys(spec)).toEqual(['rules']);
    expect(metadata.annotations.team).toBeUndefined();
  });

  const { status } = await release(ns, saying('hi'));
  await untilGone(ns, 'Ingress');
  expect(status.externalUrl).toBeUndefined();
  expect(status.attempt.number).toBe(1);
});
