import { once } from 'node:events';
import {
  connect,
  createServer,
  type AddressInfo,
  type ListenOptions,
  type NetConnectOpts,
  type Socket,
} from 'node:net';
import type { Duplex } from 'node:stream';

export async function openSocket(options: NetConnectOpts): Promise<Socket> {
  const socket = connect({ ...options, allowHalfOpen: true, noDelay: true });
  await once(socket, 'connect');
  return socket;
}

/** Joins two connections. Each direction ends by itself, and a failure of either side ends both. */
export function splice(left: Duplex, right: Duplex): void {
  for (const [from, to] of [[left, right] as const, [right, left] as const]) {
    from.pipe(to);
    from.on('error', () => to.destroy());
    from.on('close', () => to.end(() => to.destroy()));
  }
  if (left.destroyed) right.destroy();
}

/** Joins each connection to a new one from `open`, and returns the port that it listens on. */
export async function relay(address: ListenOptions, open: () => Promise<Duplex>): Promise<number> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    client.on('error', () => client.destroy());
    open().then(
      (target) => splice(client, target),
      () => client.destroy(),
    );
  });
  await once(server.listen(address), 'listening');
  return (server.address() as AddressInfo).port;
}
