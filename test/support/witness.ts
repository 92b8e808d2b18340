import { stringify } from 'yaml';
import { eventually } from './eventually.ts';
import type { Namespace } from './namespace.ts';

const SERVER = `
const calls = [];
let open = false;
require('node:http').createServer(async (request, response) => {
  const { method, url, headers } = request;
  const body = await require('node:stream/consumers').text(request);
  if (url === '/calls') return response.end(JSON.stringify(calls));
  if (url.startsWith('/health')) return response.end();
  const call = { method, url, headers, body, at: Date.now(), version: process.env.VERSION };
  const nth = calls.push(call) && calls.filter((other) => other.url === url).length;
  console.log('called', url);
  response.on('close', () => (call.closed = true));
  const path = url.split('?')[0];
  if (path === '/flaky' && nth <= 2) return response.writeHead(503).end('not yet');
  if (path === '/busy' && nth === 1) return response.writeHead(429, { 'retry-after': '2' }).end();
  if (path === '/missing') return response.writeHead(404).end('no such thing');
  if (path === '/binary') return response.end(Buffer.from([255, 254, 0, 1]));
  if (path === '/large') return response.end('x'.repeat(3e6));
  if (path === '/open') open = true;
  if (path === '/hold' && !open) return;
  response.end(JSON.stringify(call));
}).listen(process.env.PORT, () => console.log('listening'));
process.on('SIGTERM', () => process.exit());
`;

/** A function that needs no build Job, misbehaves by path, and remembers every call. */
export const witnessFiles = { 'server.js': SERVER };

export function witness(deploy: object = {}, rest: object = {}) {
  return { source: { inline: witnessFiles }, deploy, ...rest };
}

/** A release that stays in its deploy step, because no node fits it. */
export const neverReady = { nodeSelector: { absent: 'true' } };

export async function callsTo(ns: Namespace, name: string, url: string): Promise<any[]> {
  const { body } = await eventually(() => ns.call(name, { path: '/calls', timeout: 2000 }));
  return JSON.parse(body).filter((call: any) => call.url === url);
}

export function applyInvocation(ns: Namespace, name: string, spec: object) {
  return ns.apply({ kind: 'Invocation', metadata: { name }, spec });
}

/** Waits for an Invocation to end, and returns its status. */
export function outcomeOf(ns: Namespace, name: string, timeout?: number): Promise<any> {
  return eventually(
    async () => {
      const { status } = await ns.get('Invocation', name);
      if (!status.finishedAt) throw new Error(`Invocation ${name} has not ended.\n${stringify(status)}`);
      return status;
    },
    { timeout },
  );
}
