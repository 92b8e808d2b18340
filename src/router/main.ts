// The router: holds requests for Functions that sleep, counts them, and shares them between a release and its canary.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import type { Ref } from '../../crds/metadata.ts';
import { Kube, tolerate } from '../../lib/kube/client.ts';
import { informersFor } from '../../lib/kube/informer.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { labels, selectorText } from '../../lib/kube/names.ts';
import type { EndpointSlice } from '../../lib/kube/objects.ts';
import { routerStore } from '../../lib/kube/pod-stores.ts';
import { Store } from '../../lib/kube/store.ts';
import { ADMIN_PORT, ROUTE_LABEL } from '../../lib/router/protocol.ts';
import { messageOf } from '../../lib/support/errors.ts';
import { metricsText } from './metrics.ts';
import { routedPod, type RoutedPod } from './pod.ts';
import { Registration } from './registration.ts';
import { Table } from './table.ts';

/** How long nodes' proxies and ingress controllers get to learn that a router has left. */
const LEAVE_MILLISECONDS = 10_000;
/** How long a router that leaves waits for another to be ready, when there is none. */
const SUCCESSOR_MILLISECONDS = 15_000;

const {
  FUNCFLOW_NAMESPACE = '',
  FUNCFLOW_ROUTER_SELECTOR = '',
  FUNCFLOW_WATCH_NAMESPACES = '',
  POD_NAME = '',
} = process.env;
const log = pino({ level: process.env.FUNCFLOW_LOG_LEVEL ?? 'info' });
const warn = (error: unknown): void => log.warn(messageOf(error));
const kube = new Kube();
const stores = {
  slices: new Store<EndpointSlice>(kinds.endpointSlice, { labelSelector: selectorText(ROUTE_LABEL) }),
  pods: new Store<RoutedPod>(kinds.pod, { labelSelector: `${labels.role}=function`, slim: routedPod }),
  routers: routerStore(FUNCFLOW_NAMESPACE, FUNCFLOW_ROUTER_SELECTOR),
};

/** The test makes it one step from zero to one, whatever other routers and the operator do meanwhile. */
async function wake(deployment: Ref): Promise<boolean> {
  const patch = [
    { op: 'test', path: '/spec', value: {} },
    { op: 'add', path: '/spec/replicas', value: 1 },
  ];
  return Boolean(
    await kube
      .patch(kinds.deployment, deployment, patch, 'scale')
      .catch(tolerate(404, 409, 422))
      .catch(warn),
  );
}

const shared = { held: 0, isClosing: false };
const table = new Table(stores, { wake, shared }, warn);
const registration = new Registration(kube, stores, table, POD_NAME, warn);
let isSynced = false;

createServer((request, response) => {
  const [, path, namespace, name] = request.url?.split('/') ?? [];
  if (path === 'metrics')
    return void response
      .setHeader('content-type', 'text/plain; version=0.0.4')
      .end(metricsText(table.reports('all').reports));
  if (path === 'reports' && isSynced)
    return void response.end(JSON.stringify(table.reports(namespace && name ? { namespace, name } : 'active')));
  response.writeHead(path === 'healthz' || (path === 'readyz' && isSynced) ? 200 : 503).end();
}).listen(ADMIN_PORT);

async function leave(): Promise<void> {
  const started = Date.now();
  shared.isClosing = true;
  const hasSuccessor = (): boolean => registration.ready.some(({ metadata }) => metadata.name !== POD_NAME);
  while (registration.isListed && (hasSuccessor() || Date.now() - started < SUCCESSOR_MILLISECONDS)) await sleep(100);
  if (stores.slices.all().length > 0) await sleep(LEAVE_MILLISECONDS);
  await table.close();
  process.exit(0);
}
process.once('SIGTERM', () => void leave());

const informers = informersFor(
  kube,
  Object.values(stores) as Store[],
  FUNCFLOW_WATCH_NAMESPACES.split(',').filter(Boolean),
);
await Promise.all(informers.map((informer) => informer.start(new AbortController().signal, warn)));
isSynced = true;
registration.start();
log.info({ routes: stores.slices.all().length }, 'started');
