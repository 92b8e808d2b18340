// The CRD here is a stand-in that takes any fields, and the test writes the status that a Gateway's controller would.
import { pathOf } from '../../lib/kube/client.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { api, eventually, expect, test } from '../support/index.ts';
import { conditionOf, release, saying, untilGone, untilSays } from '../support/serving.ts';
import { installStandIn, removeStandIn } from '../support/stand-in-crd.ts';

test('an HTTPRoute stalls while its CRD is absent, and is kept right once it arrives', async ({
  ns,
  onTestFinished,
}) => {
  const route = { host: 'hello.example.com', path: '/api', gateway: { name: 'edge', namespace: 'gateways' } };
  const stalled = await release(ns, saying('hi', { route }), 'Failed');
  expect(conditionOf(stalled, 'Stalled')).toMatchObject({ status: 'True', reason: 'KindMissing' });
  expect(stalled.status.message).toContain('install the Gateway API');
  await untilSays(ns, 'hi');

  onTestFinished(() => removeStandIn(kinds.httpRoute));
  await installStandIn(kinds.httpRoute);
  await ns.waitForPhase('hello', 'Ready');
  const made = await ns.get('HTTPRoute', 'hello');
  expect(made.spec).toEqual({
    parentRefs: [route.gateway],
    hostnames: [route.host],
    rules: [{ matches: [{ path: { type: 'PathPrefix', value: '/api' } }], backendRefs: [{ name: 'hello', port: 80 }] }],
  });

  const conditions = [{ type: 'Accepted', status: 'False', message: 'no listener fits' }];
  const statusPath = pathOf(kinds.httpRoute, made.metadata, 'status');
  await api('PATCH', statusPath, { status: { parents: [{ conditions }] } }, 'application/merge-patch+json');
  const refused = await ns.waitFor('hello', (fn) => conditionOf(fn, 'Ready').reason === 'RouteNotAccepted');
  expect(refused.status.message).toContain('no listener fits');

  await ns.delete('HTTPRoute', 'hello');
  await eventually(async () => expect((await ns.get('HTTPRoute', 'hello')).spec).toEqual(made.spec));
  await ns.waitForPhase('hello', 'Ready');

  const { status } = await release(ns, saying('hi', { route: { host: route.host } }));
  await untilGone(ns, 'HTTPRoute');
  await eventually(() => ns.get('Ingress', 'hello'));
  expect(status.attempt.number).toBe(1);
});
