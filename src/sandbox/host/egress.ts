import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import { RequestError, Server } from 'proxy-chain';
import { getProxyForUrl } from 'proxy-from-env';
import { pinnedLookup } from '../../../lib/support/guard.ts';
import { CLUSTER_CIDR, SERVICE_CIDR } from '../network.ts';
import { openSocket, relay } from '../relay.ts';

const SANDBOX_RANGES = [CLUSTER_CIDR, SERVICE_CIDR].map((range) => ipaddr.parseCIDR(range));

/** Pods may reach what the host reaches, but not the host's loopback or its link-local metadata service. */
function mayLeaveTo(address: string): boolean {
  const ip = ipaddr.process(address);
  if (['loopback', 'linkLocal', 'unspecified'].includes(ip.range())) return false;
  return ip.kind() === 'ipv6' || !SANDBOX_RANGES.some((range) => ip.match(range));
}

/** Serves the HTTP proxy that is the pods' only way out. It goes on through the host's own proxy, if there is one. */
export async function serveEgressProxy(socketPath: string): Promise<void> {
  // An install opens many connections at once. A resolver may drop some of such a burst, and each loss costs 5 s.
  const names = new LRUCache<string, LookupAddress[]>({
    max: 1000,
    ttl: 30_000,
    fetchMethod: (name) => lookup(name, { all: true }),
  });
  const proxy = new Server({
    host: '127.0.0.1',
    port: 0,
    prepareRequestFunction: async ({ hostname, port, isHttp }) => {
      const upstreamProxyUrl = getProxyForUrl(`${isHttp ? 'http' : 'https'}://${hostname}:${port}`);
      if (upstreamProxyUrl) return { upstreamProxyUrl };
      const addresses = await names.forceFetch(hostname.replace(/^\[|\]$/g, '')).catch(() => {
        throw new RequestError(`Cannot resolve ${hostname}`, 502);
      });
      if (!addresses.every(({ address }) => mayLeaveTo(address))) {
        throw new RequestError(`The sandbox's proxy does not connect to ${hostname}`, 403);
      }
      return { dnsLookup: pinnedLookup(addresses) as never };
    },
  });
  // proxy-chain takes only TCP connections, and only a Unix socket crosses into the sandbox.
  await proxy.listen();
  await relay({ path: socketPath }, () => openSocket({ host: '127.0.0.1', port: proxy.port }));
}
