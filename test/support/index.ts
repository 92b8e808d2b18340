/**
 * The harness of the end-to-end tests. Import everything from here:
 *
 *   test('a push is released', async ({ ns }) => {          // `ns` is a new namespace, removed afterwards
 *     const repo = await Repo.create({ 'index.js': one });  // committed and published
 *     await ns.applyFunction('hello', { source: { git: { url: repo.url, interval: '1s' } } });
 *     await ns.waitForPhase('hello', 'Ready');              // a timeout prints the status
 *     const commit = await repo.commit({ 'index.js': two });
 *     await ns.waitFor('hello', (fn) => fn.status.commit === commit);
 *     expect((await ns.call('hello')).body).toBe('two');
 *   });
 *
 * namespace.ts has the calls on objects, repo.ts those on repositories, and sandbox.ts the programs, the services and
 * the private servers' credentials. Files in test/e2e run side by side, so a test that stops a service, or restarts or
 * reinstalls the operator, belongs in test/e2e/disruptive and puts things back in `onTestFinished`.
 *
 * To use a running sandbox: FUNCFLOW_TEST_SANDBOX=default npm test -- test/e2e/NAME.test.ts
 */
import { test as base } from 'vitest';
import { installChart } from '../../src/sandbox/install.ts';
import { OPERATOR_NAMESPACE } from '../../src/sandbox/network.ts';
import { stockVolumes } from '../../src/sandbox/volumes.ts';
import { Namespace } from './namespace.ts';
import { sandbox } from './sandbox.ts';

export { describe, expect } from 'vitest';
export { IMAGES } from '../../src/sandbox/images/names.ts';
export { NODE_IP, REGISTRY } from '../../src/sandbox/network.ts';
export { api, ApiError, type KubeObject } from './api.ts';
export { consistently, eventually } from './eventually.ts';
export { Namespace } from './namespace.ts';
export { Repo, type Files } from './repo.ts';
export * from './sandbox.ts';

export const test = base.extend<{ ns: Namespace }>({
  // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
  ns: async ({}, use) => {
    const namespace = await Namespace.create();
    await use(namespace);
    await namespace.remove();
  },
});

/** The operator's own namespace. */
export const system = new Namespace(OPERATOR_NAMESPACE);

/** Installs or upgrades the chart with `sandbox.valuesFile` and any more Helm arguments, and waits until it is ready. */
export async function installOperator(...helmArguments: string[]): Promise<void> {
  await stockVolumes(sandbox);
  await installChart(sandbox, helmArguments);
}
