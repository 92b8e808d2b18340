import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { openSocket, splice } from '../relay.ts';
import type { Supervisor } from './supervisor.ts';

/** Serves `POST /SERVICE/ACTION` for the supervisor, and `CONNECT HOST:PORT` into the sandbox's network. */
export async function serveControl(socketPath: string, supervisor: Supervisor): Promise<void> {
  const server = createServer((request, response) => {
    act(supervisor, request.url ?? '').then(
      () => response.end(),
      (error: Error) => response.writeHead(400).end(error.message),
    );
  });
  server.on('connect', (request: IncomingMessage, client: Duplex) => void tunnel(request.url ?? '', client));
  await once(server.listen(socketPath), 'listening');
}

async function act(supervisor: Supervisor, path: string): Promise<void> {
  const [, service, action] = path.split('/');
  const name = supervisor.names.find((known) => known === service);
  if (!name) throw new Error(`No service is named "${service}". There are: ${supervisor.names.join(', ')}.`);
  if (action !== 'start' && action !== 'stop' && action !== 'kill') {
    throw new Error(`"${action}" is not an action. There are: start, stop, kill.`);
  }
  await supervisor[action](name);
}

async function tunnel(authority: string, client: Duplex): Promise<void> {
  client.on('error', () => client.destroy());
  try {
    const [host, port] = authority.split(':');
    const target = await openSocket({ host, port: Number(port), family: 4 });
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(client, target);
  } catch (error) {
    client.end(`HTTP/1.1 502 ${(error as NodeJS.ErrnoException).code}\r\n\r\n`);
  }
}
