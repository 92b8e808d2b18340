import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { EndpointSlice } from '../kube/objects.ts';
import type { Store } from '../kube/store.ts';
import { isOlder, portOfRoute, ROUTE_PORTS } from './protocol.ts';

/** Gives each routed Function a port on the routers. The EndpointSlices are the record of who has which. */
export class RoutePorts {
  readonly #slices: Store<EndpointSlice>;
  /** Ports that are in no slice yet, or that a router still keeps for a removed one, with the Function's uid. */
  readonly #reserved = new LRUCache<number, string>({ max: ROUTE_PORTS.count, ttl: 5 * 60_000 });

  constructor(slices: Store<EndpointSlice>) {
    this.#slices = slices;
    slices.on('change', (slice, deleted) => {
      if (deleted) this.#reserved.set(portOfRoute(slice) ?? 0, slice.metadata.ownerReferences?.[0]?.uid ?? '');
    });
  }

  portFor(uid: string, own: EndpointSlice | undefined): number {
    const current = own && portOfRoute(own);
    if (current && own.endpoints?.length) return current;
    const others = this.#slices.all().filter((slice) => slice !== own);
    // Another replica of the operator may have given it out in the same moment.
    const hasRival = (slice: EndpointSlice): boolean =>
      portOfRoute(slice) === current && Boolean(slice.endpoints?.length ?? (own && isOlder(slice, own)));
    if (current && !others.some(hasRival)) return current;

    const taken = new Set(others.map(portOfRoute));
    const start = hash('sha256', uid, 'buffer').readUInt32BE();
    for (let step = 0; step < ROUTE_PORTS.count; step++) {
      const port = ROUTE_PORTS.first + ((start + step) % ROUTE_PORTS.count);
      if (taken.has(port) || (this.#reserved.get(port) ?? uid) !== uid) continue;
      this.#reserved.set(port, uid);
      return port;
    }
    return 0;
  }
}
