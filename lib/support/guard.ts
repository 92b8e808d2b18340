import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { RequestError, Server } from 'proxy-chain';
import { messageOf, terminal } from './errors.ts';
import type { Settings } from './settings.ts';

const FORBIDDEN_RANGES = new Set(['loopback', 'linkLocal', 'unspecified', 'broadcast', 'multicast']);
/** Cloud metadata services that lie outside the link-local ranges. */
const METADATA_ADDRESSES = new Set([
  'fd00:ec2::254',
  'fd00:ec2::23',
  'fd20:ce::254',
  '100.100.100.200',
  '168.63.129.16',
]);

/** True for an address at which the operator would reach itself, its Temporal sidecar or its node's metadata. */
export function isForbidden(address: string): boolean {
  const parsed = ipaddr.process(address);
  return FORBIDDEN_RANGES.has(parsed.range()) || METADATA_ADDRESSES.has(parsed.toString());
}

/** Resolves a host that a user named. Connect to the returned addresses, so that a second lookup cannot differ. */
export async function allowedAddresses(host: string): Promise<LookupAddress[]> {
  const addresses = await lookup(host.replace(/^\[|\]$/g, ''), { all: true });
  if (addresses.some(({ address }) => isForbidden(address))) {
    throw terminal(
      'AddressRefused',
      `${host} is a loopback or link-local address, which the operator never calls; use the server's own address`,
    );
  }
  return addresses;
}

/** For a connection's `lookup` option: it connects to these addresses, whatever the name resolves to by then. */
export function pinnedLookup(addresses: LookupAddress[]): LookupFunction {
  return (_host, { all }, done) =>
    all ? done(null, addresses) : done(null, addresses[0]?.address ?? '', addresses[0]?.family);
}

export const guardedLookup: LookupFunction = (host, options, done) =>
  void allowedAddresses(host).then(
    (addresses) => pinnedLookup(addresses)(host, options, done),
    (error: Error) => done(error, ''),
  );

/** Refuses a forbidden host with a clear message. One that does not resolve here may still do so at the proxy. */
export async function checkHost(host: string): Promise<void> {
  await allowedAddresses(host).catch((error: NodeJS.ErrnoException) => {
    if (!error.syscall) throw error;
  });
}

/** The company proxy for a host, unless the no-proxy list names the host, a parent domain or its network. */
export function upstreamFor(
  { http, https, none = '' }: Settings['proxy'],
  host: string,
  secure: boolean,
): string | undefined {
  const exempt = none.split(/[\s,]+/).some((entry) => {
    if (ipaddr.isValidCIDR(entry)) {
      const range = ipaddr.parseCIDR(entry);
      return ipaddr.isValid(host) && ipaddr.parse(host).kind() === range[0].kind() && ipaddr.parse(host).match(range);
    }
    const domain = entry.replace(/^\*?\./, '').replace(/:\d+$/, '');
    return entry === '*' || (domain !== '' && (host === domain || host.endsWith(`.${domain}`)));
  });
  return exempt ? undefined : secure ? https : http;
}

/** How the guard reaches a host: through the company proxy, or at the addresses that it checked. */
export async function routeTo(
  proxy: Settings['proxy'],
  host: string,
  secure: boolean,
): Promise<{ upstreamProxyUrl?: string; dnsLookup?: never }> {
  try {
    const upstreamProxyUrl = upstreamFor(proxy, host, secure);
    if (upstreamProxyUrl) return await checkHost(host).then(() => ({ upstreamProxyUrl }));
    return { dnsLookup: pinnedLookup(await allowedAddresses(host)) as never };
  } catch (error) {
    throw new RequestError(messageOf(error), (error as NodeJS.ErrnoException).syscall ? 593 : 403);
  }
}

/**
 * Starts the proxy that git and crane go through. It checks every connection that they ask it for, so neither a
 * redirect nor a changing DNS answer leads them to a forbidden address.
 */
export async function startGuard(proxy: Settings['proxy']): Promise<{ url: string; close: () => Promise<void> }> {
  const server = new Server({
    host: '127.0.0.1',
    port: 0,
    prepareRequestFunction: ({ hostname, isHttp }) => routeTo(proxy, hostname, !isHttp),
  });
  await server.listen();
  return { url: `http://127.0.0.1:${server.port}`, close: () => server.close(true) };
}

/** Puts the guard's own status codes into words. */
export function explainGuard(message: string): string {
  const meanings: Record<string, string> = {
    593: 'host not found',
    594: 'connection refused',
    595: 'connection reset',
  };
  return message.replace(/\b59[345]\b/, (code) => `${meanings[code]}`);
}
