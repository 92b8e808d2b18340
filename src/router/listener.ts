import { createServer, type Server } from 'node:http';
import { HttpExchange } from './http-exchange.ts';
import type { Route } from './route.ts';
import { UpgradeExchange } from './upgrade-exchange.ts';

/** Longer than proxies and load balancers keep an idle connection, so that it is they who close it. */
const KEEP_ALIVE_MILLISECONDS = 11 * 60_000;

/** The server of one Function's port. */
export function serverFor(route: Route): Server {
  const options = {
    requestTimeout: 0,
    headersTimeout: 60_000,
    keepAliveTimeout: KEEP_ALIVE_MILLISECONDS,
    maxHeaderSize: 64 * 1024,
    // Java's client offers HTTP/2 with every request, which would tie its connection to one pod.
    shouldUpgradeCallback: ({ headers }: { headers: { upgrade?: string } }) => headers.upgrade !== 'h2c',
  };
  return createServer(options, (request, response) => route.take(new HttpExchange(route, request, response))).on(
    'upgrade',
    (request, socket, head) => route.take(new UpgradeExchange(route, request, socket, head)),
  );
}
