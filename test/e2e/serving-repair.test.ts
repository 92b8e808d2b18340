import { isDeepStrictEqual } from 'node:util';
import { consistently, eventually, expect, test, type Namespace } from '../support/index.ts';
import { conditionOf, onlyDeployment, podNames, release, saying, serverOf, untilSays } from '../support/serving.ts';

/** Damages an object, and waits until its spec and labels are as they were. */
async function expectRepair(ns: Namespace, kind: string, name: string, damage: () => Promise<unknown>) {
  const read = async () => {
    const { metadata, spec } = await ns.get(kind, name);
    // A new Service gets a new address.
    return { labels: metadata.labels, spec: { ...spec, clusterIP: undefined, clusterIPs: undefined } };
  };
  const before = await read();
  await damage();
  await eventually(async () => expect(await read()).toEqual(before));
}

test.concurrent('a deleted or edited Deployment is restored with no release', async ({ ns }) => {
  await release(ns, saying('hi'));
  const { name } = (await onlyDeployment(ns)).metadata;
  const patch = (body: object) => () => ns.patch('Deployment', name, body);
  for (const damage of [
    () => ns.kubectl('set', 'env', `deployment/${name}`, 'ADDED=1'),
    () => ns.kubectl('scale', `deployment/${name}`, '--replicas=0'),
    patch([{ op: 'replace', path: '/spec/template/spec/containers/0/env/0/value', value: '9' }]),
    patch([{ op: 'remove', path: '/spec/template/spec/containers/0/readinessProbe' }]),
    patch({ spec: { paused: true } }),
    patch({ metadata: { labels: { 'funcflow.dev/function': null } } }),
    () => ns.delete('Deployment', name),
    () => ns.delete('Deployment', name),
  ]) {
    await expectRepair(ns, 'Deployment', name, damage);
  }
  await untilSays(ns, 'hi');
  expect((await ns.waitForPhase('hello', 'Ready')).status.attempt.number).toBe(1);
});

test.concurrent('a deleted or edited Service is restored, and then left in peace', async ({ ns }) => {
  await release(ns, saying('hi'));
  const pods = await podNames(ns);
  const patch = (body: object) => () => ns.patch('Service', 'hello', body);
  for (const damage of [
    () => ns.delete('Service', 'hello'),
    patch({ spec: { selector: { 'funcflow.dev/workload': 'other' } } }),
    patch({ spec: { selector: { added: 'label' } } }),
    patch({ spec: { type: 'NodePort' } }),
    patch([{ op: 'add', path: '/spec/ports/-', value: { name: 'more', port: 81 } }]),
    patch([{ op: 'replace', path: '/spec/ports/0/port', value: 81 }]),
  ]) {
    await expectRepair(ns, 'Service', 'hello', damage);
  }
  await untilSays(ns, 'hi');
  expect(await podNames(ns)).toEqual(pods);
  expect((await ns.waitForPhase('hello', 'Ready')).status.attempt.number).toBe(1);
  const { metadata } = await ns.get('Service', 'hello');
  await consistently(async () => isDeepStrictEqual((await ns.get('Service', 'hello')).metadata, metadata));
});

test.concurrent('the autoscaler, disruption budget and Ingress are restored', async ({ ns }) => {
  await release(ns, saying('hi', { autoscale: { max: 3 }, route: { host: 'hello.example.com' } }));
  const edits = {
    HorizontalPodAutoscaler: { maxReplicas: 9 },
    PodDisruptionBudget: { maxUnavailable: null, minAvailable: 5 },
    Ingress: { ingressClassName: 'added' },
  };
  for (const [kind, spec] of Object.entries(edits)) {
    await expectRepair(ns, kind, 'hello', () => ns.patch(kind, 'hello', { spec }));
    await expectRepair(ns, kind, 'hello', () => ns.delete(kind, 'hello'));
  }
});

test.concurrent("someone else's Service of the same name is never changed", async ({ ns }) => {
  const spec = { selector: { app: 'theirs' }, ports: [{ port: 1234 }] };
  const theirs = await ns.apply({ kind: 'Service', metadata: { name: 'hello' }, spec });
  const stalled = conditionOf(await release(ns, saying('hi'), 'Failed'), 'Stalled');
  expect(stalled).toMatchObject({ status: 'True', reason: 'NameTaken' });
  expect(stalled.message).toContain('the Service "hello" belongs to someone else');
  expect(await ns.get('Service', 'hello')).toEqual(theirs);

  await ns.delete('Service', 'hello');
  await ns.signal('hello', 'retry');
  await ns.waitForPhase('hello', 'Ready');
  await untilSays(ns, 'hi');
});

test.concurrent('a changed Secret or ConfigMap brings new pods, with no build', async ({ ns }) => {
  const setFile = (text: string) => ns.apply({ kind: 'ConfigMap', metadata: { name: 'files' }, data: { text } });
  await Promise.all([ns.applySecret('words', { WORD: 'one' }), setFile('a')]);
  // Read once at the start, so only a new pod can give a new answer.
  const code = `const text = process.env.WORD + require('fs').readFileSync('/files/text'); ${serverOf('text')}`;
  const first = await release(ns, {
    source: { inline: { 'server.js': code } },
    deploy: {
      envFrom: [{ secretRef: { name: 'words' } }],
      volumes: [{ mountPath: '/files', configMap: { name: 'files' } }],
    },
  });

  await ns.applySecret('words', { WORD: 'two' });
  await untilSays(ns, 'twoa');
  await ns.waitFor('hello', ({ status }) => status.serving === 2);
  await setFile('b');
  await untilSays(ns, 'twob');
  const { status } = await ns.waitFor('hello', (fn) => fn.status.serving === 3);
  expect(status.image).toBe(first.status.image);
  for (const one of status.releases.slice(0, 2))
    expect(one).toMatchObject({ trigger: 'ConfigChanged', plan: ['deploy', 'promote'] });
});
