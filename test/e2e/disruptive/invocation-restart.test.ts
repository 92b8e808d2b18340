import { eventually, expect, system, test } from '../../support/index.ts';
import { applyInvocation, callsTo, outcomeOf, witness } from '../../support/witness.ts';

test("an Invocation in flight survives the operator's restart, and a finished one is not repeated", async ({ ns }) => {
  await ns.applyFunction('hello', witness());
  await applyInvocation(ns, 'finished', { function: 'hello', path: '/finished' });
  await applyInvocation(ns, 'held', { function: 'hello', path: '/hold', timeout: '5m' });
  await outcomeOf(ns, 'finished');
  await eventually(async () => (await callsTo(ns, 'hello', '/hold')).length === 1);

  await ns.call('hello', { path: '/open' });
  await system.kubectl('delete', 'pod', '--selector=app.kubernetes.io/name=funcflow');
  await system.kubectl('rollout', 'status', 'deployment/funcflow', '--timeout=120s');

  expect(await outcomeOf(ns, 'held')).toMatchObject({ phase: 'Succeeded', attempts: 2 });
  const keys = (await callsTo(ns, 'hello', '/hold')).map(({ headers }) => headers['idempotency-key']);
  expect(keys).toEqual([keys[0], keys[0]]);
  expect(await callsTo(ns, 'hello', '/finished')).toHaveLength(1);
});
