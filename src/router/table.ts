import type { Server } from 'node:http';
import type { Ref } from '../../crds/metadata.ts';
import { keyOf } from '../../lib/kube/names.ts';
import type { EndpointSlice } from '../../lib/kube/objects.ts';
import type { Store } from '../../lib/kube/store.ts';
import { isOlder, portOfRoute, ROUTE_ANNOTATION, routeOf, type Reports } from '../../lib/router/protocol.ts';
import { serverFor } from './listener.ts';
import type { RoutedPod } from './pod.ts';
import { Route, type RouteServices } from './route.ts';

/** Nodes' proxies go on sending connections for a while after a route has been removed. */
const LINGER_MILLISECONDS = 90_000;
/** A report leaves out a release that has had no pod and no request for this long. */
const REPORTED_MILLISECONDS = 120_000;

interface Entry {
  slice: EndpointSlice;
  route: Route;
  server: Server;
}

/** The routes of this router, each on its port. */
export class Table {
  readonly #slices: Store<EndpointSlice>;
  readonly #pods: Store<RoutedPod>;
  readonly #services: RouteServices;
  readonly #onError: (error: Error) => void;
  readonly #byPort = new Map<number, Entry>();
  readonly #byFunction = new Map<string, Entry>();

  constructor(
    stores: { slices: Store<EndpointSlice>; pods: Store<RoutedPod> },
    services: RouteServices,
    onError: (error: Error) => void,
  ) {
    this.#slices = stores.slices;
    this.#pods = stores.pods;
    this.#services = services;
    this.#onError = onError;
    this.#slices.on('change', (slice, deleted) => this.#sliceChanged(slice, deleted));
    this.#pods.on('change', (pod) => {
      const fn = this.#pods.functionOf(pod);
      if (fn) this.#byFunction.get(keyOf(fn))?.route.update(this.#pods.of(fn));
    });
  }

  serves(slice: EndpointSlice): boolean {
    return this.#byPort.get(portOfRoute(slice) ?? 0)?.slice.metadata.uid === slice.metadata.uid;
  }

  /** `all` includes the releases that have long been asleep. */
  reports(about: Ref | 'active' | 'all'): Reports {
    if (typeof about === 'object') {
      const { route, slice } = this.#byFunction.get(keyOf(about)) ?? {};
      return { reports: route?.reports() ?? [], route: slice?.metadata.annotations?.[ROUTE_ANNOTATION] };
    }
    const reports = [...this.#byFunction.values()].flatMap(({ route }) => route.reports());
    return {
      reports: reports.filter(({ pods, open, counts, idleMilliseconds }) => {
        const isRecent = about === 'all' || idleMilliseconds < REPORTED_MILLISECONDS;
        return open > 0 || Object.keys(pods).length > 0 || (counts.requests > 0 && isRecent);
      }),
    };
  }

  /** Takes no more connections, and resolves when all that are open have ended. */
  async close(): Promise<void> {
    await Promise.all(
      [...this.#byPort.values()].map(({ server }) => new Promise((resolve) => closeWhenIdle(server, resolve))),
    );
  }

  #sliceChanged(slice: EndpointSlice, deleted: boolean): void {
    const fn = this.#slices.functionOf(slice);
    if (!fn) return;
    const [port, settings] = [portOfRoute(slice), routeOf(slice)];
    const before = this.#byFunction.get(keyOf(fn));
    if (before && !before.route.isRemoved && (deleted || !settings || portOfRoute(before.slice) !== port))
      this.#linger(before);
    if (deleted || !port || !settings) return;

    let entry = this.#byPort.get(port);
    if (entry && keyOf(entry.route.fn) !== keyOf(fn)) {
      // Its clients must never reach another Function, so a port that is in use does not change hands.
      const isServed = (one: EndpointSlice): boolean => Boolean(one.endpoints?.length);
      if (!isServed(slice) && (isServed(entry.slice) || isOlder(entry.slice, slice))) return;
      if (isServed(entry.slice) && !entry.route.isRemoved && isOlder(entry.slice, slice)) return;
      this.#drop(port, entry);
      entry.server.closeAllConnections();
      entry = undefined;
    }
    if (!entry) {
      const route = new Route(fn, settings, this.#services);
      entry = { slice, route, server: serverFor(route).on('error', this.#onError).listen({ port, backlog: 4096 }) };
    }
    entry.slice = slice;
    entry.route.isRemoved = false;
    entry.route.update(this.#pods.of(fn), settings);
    this.#byPort.set(port, entry);
    this.#byFunction.set(keyOf(fn), entry);
  }

  #linger(entry: Entry): void {
    const { slice } = entry;
    const port = portOfRoute(slice) ?? 0;
    entry.route.isRemoved = true;
    setTimeout(() => {
      if (entry.slice !== slice || this.#byPort.get(port) !== entry) return;
      this.#drop(port, entry);
      for (const waiting of this.#slices.all()) if (portOfRoute(waiting) === port) this.#sliceChanged(waiting, false);
    }, LINGER_MILLISECONDS).unref();
  }

  #drop(port: number, entry: Entry): void {
    closeWhenIdle(entry.server, () => undefined);
    this.#byPort.delete(port);
    if (this.#byFunction.get(keyOf(entry.route.fn)) === entry) this.#byFunction.delete(keyOf(entry.route.fn));
  }
}

function closeWhenIdle(server: Server, done: (value: unknown) => void): void {
  const timer = setInterval(() => server.closeIdleConnections(), 1000);
  server.close(() => done(clearInterval(timer)));
}
