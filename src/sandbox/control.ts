// The client of the node's control socket, which is the only way in from the host.
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Sandbox } from './instance.ts';
import type { ServiceName } from './node/services.ts';
import type { ServiceAction } from './node/supervisor.ts';
import { openSocket } from './relay.ts';

/** Opens a TCP connection from inside the sandbox's network, where cluster names resolve. */
export async function dial(sandbox: Sandbox, host: string, port: number): Promise<Socket> {
  const control = await openSocket({ path: sandbox.controlSocket });
  const tunnel = request({ createConnection: () => control, method: 'CONNECT', path: `${host}:${port}` }).end();
  const [response, socket, head] = (await once(tunnel, 'connect')) as [IncomingMessage, Socket, Buffer];
  if (response.statusCode !== 200) {
    socket.destroy();
    throw new Error(`Cannot reach ${host}:${port} in the sandbox: ${response.statusMessage}`);
  }
  if (head.length > 0) socket.unshift(head);
  return socket;
}

export async function controlService(sandbox: Sandbox, action: ServiceAction, name: ServiceName): Promise<void> {
  const call = request({ socketPath: sandbox.controlSocket, method: 'POST', path: `/${name}/${action}`, agent: false });
  const [response] = (await once(call.end(), 'response')) as [IncomingMessage];
  const body = await text(response);
  if (response.statusCode !== 200) throw new Error(body);
}
