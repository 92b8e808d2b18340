// What the tests of sources, builds and images share.
import { extract } from 'tar-stream';
import { eventually, runInCluster, crane, type KubeObject, type Namespace } from '../index.ts';

/** A server with no dependencies, so that its build needs no Job. `body` is a JavaScript expression. */
export function server(body: string): { 'server.js': string } {
  return { 'server.js': `require('http').createServer((_, res) => res.end(${body})).listen(process.env.PORT);\n` };
}

export const BUILD_ONLY = { deploy: { enabled: false } };

/** Waits for a release to succeed, and fails with its message as soon as one stalls. */
export async function released(ns: Namespace, name: string, number = 1): Promise<KubeObject> {
  const { status } = await ended(ns, name, number);
  if (status.attempt.outcome !== 'Succeeded') throw new Error(`${name} did not release: ${status.attempt.message}`);
  return ns.waitFor(name, (fn) => ['Ready', 'Built'].includes(fn.status.phase));
}

/** Waits for a release to fail, and returns the Stalled condition with the number of attempts that it took. */
export async function stalled(ns: Namespace, name: string, number = 1): Promise<KubeObject> {
  const { status } = await ended(ns, name, number);
  const condition = status.conditions.find(({ type }: KubeObject) => type === 'Stalled');
  return { ...condition, attempts: status.attempt.attempts };
}

function ended(ns: Namespace, name: string, number: number): Promise<KubeObject> {
  const hasEnded = ({ status: { attempt } }: KubeObject) => attempt?.number >= number && attempt.finishedAt;
  return ns.waitFor(name, hasEnded, { timeout: 420_000, interval: 200 }, `the end of release ${number}`);
}

/** The log of a release's build Job. A release that ran no Job has none. */
export async function buildLog(ns: Namespace, name: string, release: number): Promise<string | undefined> {
  const selector = `funcflow.dev/function=${name},funcflow.dev/role=log,funcflow.dev/release=${release}`;
  return (await ns.list('ControllerRevision', selector))[0]?.data.log;
}

export async function answer(ns: Namespace, name: string, path = '/'): Promise<string> {
  return (await eventually(() => ns.call(name, { path }))).body;
}

export async function imageConfig(image: string): Promise<KubeObject> {
  return JSON.parse(await crane('config', image));
}

/** The entries of a layer, counted from the top, by name, with their headers and their content as text. */
export async function topLayer(image: string, depth = 1): Promise<Record<string, KubeObject>> {
  const { layers } = JSON.parse(await crane('manifest', image));
  const blob = `${image.split('@')[0]}@${layers.at(-depth).digest}`;
  const download = runInCluster(['sh', '-c', 'crane blob "$0" | gunzip', blob]);
  const files: Record<string, KubeObject> = {};
  for await (const entry of download.readable().pipe(extract())) {
    files[entry.header.name] = { ...entry.header, text: Buffer.concat(await Array.fromAsync<any>(entry)).toString() };
  }
  await download;
  return files;
}
