// A read-only front of the open registry, which makes a base image when its tag is first asked for.
import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { dial } from '../control.ts';
import { daemonCommand, type Sandbox } from '../instance.ts';
import { NODE_IP, PORTS } from '../network.ts';
import { run } from '../tools.ts';

const READABLE = /^\/v2\/(base\/[\w-]+\/(manifests|blobs)\/[\w.:-]+)?$/;
const TAGGED = /^\/v2\/(base\/[\w-]+)\/manifests\/([\w.-]+)$/;

export async function serveBaseRegistry(sandbox: Sandbox): Promise<void> {
  const making = new Map<string, Promise<unknown>>();

  // In a process of its own, so that packing layers holds up none of the gateway's connections.
  function make(name: string): Promise<unknown> {
    const command = ['--pdeathsig', 'TERM', ...daemonCommand('image', sandbox), name];
    const made = making.get(name) ?? run('setpriv', command).finally(() => making.delete(name));
    making.set(name, made);
    return made;
  }

  async function answer(asked: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url = '' } = asked;
    if (!['GET', 'HEAD'].includes(method)) return refuse(response, 405, 'UNSUPPORTED', 'this registry is read-only');
    if (!READABLE.test(url)) return refuse(response, 404, 'NAME_UNKNOWN', 'this registry has only base images');
    let found = await forward(sandbox, asked);
    const [, repository, tag] = TAGGED.exec(url) ?? [];
    if (found.statusCode === 404 && tag) {
      found.resume();
      // A client that gives up meanwhile finds the image when it asks again.
      await make(`${repository}:${tag}`);
      found = await forward(sandbox, asked);
    }
    await pipeline(found, response.writeHead(found.statusCode ?? 502, found.headers));
  }

  const server = createServer((asked, response) => {
    answer(asked, response).catch((error: Error) => {
      if (response.headersSent) return void response.destroy();
      console.error(`${asked.url}: ${error.message}`);
      refuse(
        response,
        503,
        'UNAVAILABLE',
        `the sandbox cannot serve this image; see ${sandbox.path('log/sandbox.log')}`,
      );
    });
  });
  await once(server.listen(sandbox.baseRegistrySocket), 'listening');
}

async function forward(sandbox: Sandbox, { method, url, headers }: IncomingMessage): Promise<IncomingMessage> {
  const socket = await dial(sandbox, NODE_IP, PORTS.registry);
  const call = request({
    createConnection: () => socket,
    method,
    path: url,
    headers: { ...headers, connection: 'close' },
  });
  const [response] = (await once(call.end(), 'response')) as [IncomingMessage];
  return response;
}

function refuse(response: ServerResponse, status: number, code: string, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ errors: [{ code, message }] }));
}
