import { expect, type Namespace } from '../index.ts';
import { saying } from './servers.ts';

/** Releases a Function that answers with its own name, and calls it. */
export async function releaseAndCall(ns: Namespace, name: string) {
  await ns.applyFunction(name, saying(name));
  const fn = await ns.waitForPhase(name, 'Ready');
  expect(fn.status.invoke.body).toBe(name);
  await expect.poll(async () => (await ns.call(name)).body, { timeout: 10_000 }).toBe(name);
  return fn;
}

/** Tells apart any two runs of the selected pods' containers. */
export async function podRuns(ns: Namespace, selector: string): Promise<string[]> {
  const pods = (await ns.list('Pod', selector)).filter((pod) => !pod.metadata.deletionTimestamp);
  return pods.map(({ metadata, status }) => `${metadata.name} ${status.containerStatuses?.[0].containerID}`).sort();
}
