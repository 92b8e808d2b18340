import { call, eventually, expect, type Namespace } from '../index.ts';
import { saying } from './servers.ts';

/** Releases a Function that answers with its own name, and calls it. */
export async function releaseAndCall(ns: Namespace, name: string) {
  await ns.applyFunction(name, saying(name));
  const fn = await ns.waitForPhase(name, 'Ready');
  expect(fn.status.invoke.body).toBe(name);
  await eventually(async () => expect((await ns.call(name)).body).toBe(name), { timeout: 10_000 });
  return fn;
}

/** Tells apart any two runs of the selected pods' containers. */
export async function podRuns(ns: Namespace, selector: string): Promise<string[]> {
  const pods = (await ns.list('Pod', selector)).filter((pod) => !pod.metadata.deletionTimestamp);
  return pods.map(({ metadata, status }) => `${metadata.name} ${status.containerStatuses?.[0].containerID}`).sort();
}

export const OPERATORS = 'app.kubernetes.io/name=funcflow';

/** Waits until a namespace has this many operators and each is ready. A timeout gives the operator's own reason. */
export function operatorsReady(ns: Namespace, count: number): Promise<void> {
  return eventually(async () => {
    const pods = (await ns.list('Pod', OPERATORS)).filter((pod) => !pod.metadata.deletionTimestamp);
    expect(pods).toHaveLength(count);
    for (const { status } of pods) {
      expect(status.podIP, JSON.stringify(status)).toBeDefined();
      const answer = await call(`http://${status.podIP}:8081/readyz`);
      expect(answer.status, answer.body).toBe(200);
    }
  });
}
