// What the tests of sleeping Functions and canaries share.
import { expect } from 'vitest';
import { eventually } from './eventually.ts';
import { system } from './index.ts';
import type { Namespace } from './namespace.ts';
import { livePods, untilSays } from './serving.ts';

/** Answers with its text after `?wait=` milliseconds, and adds its pod's name at /pod. */
export function patient(text: string, deploy: object = {}, rest: object = {}, status = 200) {
  const code = `require('http').createServer(({ url }, response) => {
    console.log('called', url);
    const wait = Number(/wait=(\\d+)/.exec(url)?.[1] ?? 0);
    if (url.startsWith('/stream')) response.write('start ');
    else response.statusCode = ${status};
    setTimeout(() => response.end('${text}' + (url.startsWith('/pod') ? ' ' + process.env.HOSTNAME : '')), wait);
  }).listen(process.env.PORT);`;
  return { source: { inline: { 'server.js': code } }, deploy, ...rest };
}

export const sleepy = (idleAfter = '2s', more: object = {}) => ({ autoscale: { min: 0, max: 3, idleAfter, ...more } });

export function untilAsleep(ns: Namespace, interval?: number): Promise<void> {
  return eventually(async () => expect(await livePods(ns)).toEqual([]), { interval });
}

/** Waits until the node's proxy sends the Service's connections to the routers. */
export async function untilRouted(ns: Namespace, body: string): Promise<void> {
  await eventually(async () => (await ns.get('Service', 'hello')).spec.selector['funcflow.dev/workload'] === 'router');
  await untilSays(ns, body);
}

export function routerPods(): Promise<any[]> {
  return system.list('Pod', 'app.kubernetes.io/name=funcflow-router');
}

export const canaryOf = (steps: [number, string][], more: object = {}) => ({
  rollout: { bake: '1s', canary: { steps: steps.map(([weight, pause]) => ({ weight, pause })), ...more } },
});

export async function untilWeight(ns: Namespace, release: number, weight: number): Promise<void> {
  await eventually(async () => expect((await ns.get('Release', `hello-${release}`)).status.weight).toBe(weight), {
    timeout: 120_000,
  });
}

/** Sends a request at each moment around that at which the function falls asleep. Returns those that failed. */
export async function sleepAndWake(ns: Namespace, cycles: number, body: string): Promise<string[]> {
  const failures: string[] = [];
  const isGoing = ({ metadata }: any) => metadata.annotations?.['controller.kubernetes.io/pod-deletion-cost'];
  for (let cycle = 0; cycle < cycles; cycle++) {
    // The pod is marked a quarter of a second before its Deployment is scaled.
    await eventually(async () => (await livePods(ns)).every(isGoing), { interval: 20 });
    const delays = [0, 100, 200, 250, 300, 400]
      .map((delay) => delay + (cycle % 10) * 8)
      .slice(cycle % 3 === 0 ? 0 : 2 + (cycle % 4));
    await Promise.all(
      delays.map(async (delay) => {
        await new Promise((resolve) => setTimeout(resolve, delay));
        const answer = await ns.call('hello', { body: 'x', timeout: 60_000 }).catch((error) => ({ body: `${error}` }));
        if (answer.body !== body) failures.push(`cycle ${cycle}, ${delay} ms: ${answer.body}`);
      }),
    );
  }
  return failures;
}
