import { expect } from 'vitest';
import type { KubeObject } from './api.ts';
import { eventually } from './eventually.ts';
import type { Namespace } from './namespace.ts';

/** A server that needs no build Job, and answers with the value of a JavaScript expression. */
export function serverOf(expression: string): string {
  return `require('http').createServer((request, response) => response.end(${expression})).listen(process.env.PORT);`;
}

/** The spec of a function that answers with a fixed text. */
export function saying(text: string, deploy: object = {}, rest: object = {}) {
  return { source: { inline: { 'server.js': serverOf(JSON.stringify(text)) } }, deploy, ...rest };
}

/** A function that dies for good at a call to /die, or just after it has answered one to /last-words. */
export function mortal(text: string, rest: object = {}) {
  const code = `const fs = require('fs');
    const die = () => (fs.writeFileSync('/state/dead', ''), console.error('Error: out of luck'), process.exit(7));
    if (fs.existsSync('/state/dead')) die();
    const server = require('http').createServer(({ url }, response) => {
      if (url === '/die') die();
      if (url === '/last-words') server.close();
      response.end(${JSON.stringify(text)}, () => url === '/last-words' && die());
    }).listen(process.env.PORT);`;
  return {
    source: { inline: { 'server.js': code } },
    deploy: { volumes: [{ mountPath: '/state', emptyDir: {} }] },
    ...rest,
  };
}

/** Applies the Function `hello`, and waits for a phase. */
export async function release(ns: Namespace, spec: object, phase = 'Ready'): Promise<KubeObject> {
  await ns.applyFunction('hello', spec);
  return ns.waitForPhase('hello', phase);
}

export function conditionOf(object: KubeObject, type: string): KubeObject {
  return object.status?.conditions?.find((condition: KubeObject) => condition.type === type) ?? {};
}

export function untilSays(ns: Namespace, body: string): Promise<void> {
  return eventually(async () => expect((await ns.call('hello', { timeout: 2000 })).body).toBe(body));
}

export function untilGone(ns: Namespace, kind: string, name = 'hello'): Promise<void> {
  return eventually(async () => expect(await ns.find(kind, name)).toBeUndefined());
}

/** The Deployment of `hello`, once there is just one. */
export function onlyDeployment(ns: Namespace): Promise<KubeObject> {
  return eventually(async () => {
    const deployments = await ns.list('Deployment', 'funcflow.dev/function=hello');
    expect(deployments.map(({ metadata }) => metadata.name)).toHaveLength(1);
    return deployments[0]!;
  });
}

/** The pods of `hello` that are not on their way out. */
export async function livePods(ns: Namespace): Promise<KubeObject[]> {
  const pods = await ns.list('Pod', 'funcflow.dev/function=hello,funcflow.dev/role!=build');
  return pods.filter(({ metadata }) => !metadata.deletionTimestamp);
}

export async function podNames(ns: Namespace): Promise<string[]> {
  return (await livePods(ns)).map(({ metadata }) => metadata.name);
}

export function annotate(ns: Namespace, signal: string, value: string): Promise<KubeObject> {
  return ns.patch('Function', 'hello', { metadata: { annotations: { [`funcflow.dev/${signal}`]: value } } });
}
