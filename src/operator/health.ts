import { createServer, type Server } from 'node:http';
import type { Metrics } from '../../lib/support/metrics.ts';

/** Serves /healthz, /readyz and /metrics. `troubles` names whatever keeps the operator from working. */
export function serveHealth(port: number, metrics: Metrics, troubles: () => string[]): Server {
  return createServer((request, response) => {
    if (request.url === '/metrics') {
      response.setHeader('content-type', metrics.registry.contentType);
      void metrics.registry.metrics().then((text) => response.end(text));
      return;
    }
    if (request.url !== '/healthz' && request.url !== '/readyz') return void response.writeHead(404).end();
    const found = request.url === '/readyz' ? troubles() : [];
    response.writeHead(found.length > 0 ? 503 : 200).end(`${found.join('\n') || 'ok'}\n`);
  }).listen(port);
}
