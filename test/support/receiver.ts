// A stand-in for Slack, a forge or a collector. It is a Function, so the operator reaches it as it would any server.
import { eventually } from './eventually.ts';
import type { Namespace } from './namespace.ts';

const CODE = `const calls = []; let status = 200;
require('http').createServer(async (request, response) => {
  const { method, url, headers } = request;
  if (method === 'GET') return response.end(JSON.stringify(calls));
  if (method === 'PUT') return response.end(String((status = Number(url.slice(1)))));
  const body = await require('stream/consumers').text(request);
  if (status === 200) calls.push({ url, headers, body, at: Date.now() });
  response.writeHead(status).end('{}');
}).listen(process.env.PORT);`;

export async function startReceiver(ns: Namespace) {
  await ns.applyFunction('receiver', { source: { inline: { 'server.js': CODE } }, build: { sbom: false }, notify: [] });
  await ns.waitForPhase('receiver', 'Ready');
  await eventually(() => ns.call('receiver', { timeout: 2000 }));
  return {
    url: `http://receiver.${ns.name}.svc.cluster.local`,
    answerWith: (status: number) => ns.call('receiver', { method: 'PUT', path: `/${status}` }),
    /** What was posted to paths that start so. */
    async calls(path: string): Promise<any[]> {
      const all = JSON.parse((await ns.call('receiver')).body).filter(({ url }: any) => url.startsWith(path));
      return all.map((call: any) => ({ ...call, json: JSON.parse(call.body) }));
    },
  };
}
