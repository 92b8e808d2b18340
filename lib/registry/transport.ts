import { readFileSync } from 'node:fs';
import ipaddr from 'ipaddr.js';
import { Agent, ProxyAgent, type Dispatcher } from 'undici';
import { upstreamFor } from '../support/guard.ts';
import type { Settings } from '../support/settings.ts';

/** How the operator's own requests reach registries and receivers. The connections are kept, so a push costs no handshake. */
export class Transport {
  readonly #settings: Settings;
  readonly #guardUrl: string;
  readonly #dispatchers = new Map<string, Dispatcher>();

  constructor(settings: Settings, guardUrl: string) {
    this.#settings = settings;
    this.#guardUrl = guardUrl;
  }

  isInsecure(host: string): boolean {
    return this.#settings.insecureRegistries.includes(host);
  }

  /** As for crane and Docker, a registry at a private address may have no TLS. */
  mayBePlain(host: string): boolean {
    const name = host.replace(/:\d+$/, '');
    const isPrivate = ipaddr.isValid(name) && ipaddr.parse(name).range() === 'private';
    return this.isInsecure(host) || isPrivate || /\.local(host)?$/.test(name);
  }

  /** Only the operator's own registry needs no guard. */
  dispatcherFor({ host, hostname }: URL, isTrusted: boolean): Dispatcher {
    const { proxy, caFile } = this.#settings;
    const direct = isTrusted && !upstreamFor(proxy, hostname, true);
    const rejectUnauthorized = !this.isInsecure(host);
    const key = `${direct} ${rejectUnauthorized}`;
    let dispatcher = this.#dispatchers.get(key);
    if (!dispatcher) {
      const tls = { rejectUnauthorized, ca: caFile && readFileSync(caFile) };
      const common = { keepAliveTimeout: 30_000, allowH2: false };
      dispatcher = direct
        ? new Agent({ ...common, connect: tls })
        : new ProxyAgent({ ...common, uri: this.#guardUrl, requestTls: tls, proxyTunnel: false });
      this.#dispatchers.set(key, dispatcher);
    }
    return dispatcher;
  }
}
