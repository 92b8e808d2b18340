// Servers on loopback and folders, for tests that run the real git and crane with no cluster.
import dns from 'node:dns/promises';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import { syncBuiltinESMExports } from 'node:module';
import { isIP, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { baseImages } from '../../lib/support/base-images.ts';
import { startGuard } from '../../lib/support/guard.ts';
import type { Settings } from '../../lib/support/settings.ts';
import { limits } from '../../lib/support/limits.ts';

export function tempFolder(): string {
  const dir = mkdtempSync(join(tmpdir(), 'funcflow-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export async function mockServer(handler: RequestListener = (_request, response) => response.end()) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    requests.push(request);
    handler(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}`, requests };
}

/** Answers this process's lookups from a table, so that no test waits for a name server. */
export function mockDns(records: Record<string, string[]> = {}): void {
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation((async (host: string) => {
    const addresses = isIP(host) ? [host] : { localhost: ['127.0.0.1'], ...records }[host];
    if (!addresses) throw Object.assign(new Error(`ENOTFOUND ${host}`), { syscall: 'getaddrinfo' });
    return addresses.map((address) => ({ address, family: isIP(address) }));
  }) as never);
  syncBuiltinESMExports();
  onTestFinished(() => {
    lookup.mockRestore();
    syncBuiltinESMExports();
  });
}

/** The real guard, with a mock as the company proxy. The mock answers for every host, so nothing leaves the machine. */
export async function guardedNetwork(handler: (url: URL, ...rest: Parameters<RequestListener>) => unknown) {
  mockDns();
  const outside = await mockServer((request, response) => void handler(new URL(request.url ?? ''), request, response));
  const proxy = { http: outside.url, https: outside.url };
  const guard = await startGuard(proxy);
  onTestFinished(guard.close);
  return { proxy, guardUrl: guard.url, requests: outside.requests };
}

export function settingsWith(changes: Partial<Settings> = {}): Settings {
  const base = (name: string) => `registry.test/base/${name}:1`;
  return {
    cluster: 'test',
    taskQueue: 'test',
    workflowsVersion: 'test',
    temporalNamespace: 'default',
    namespaces: [],
    routers: { namespace: 'system', selector: '' },
    registry: 'registry.test/functions',
    registryLayout: 'nested',
    workDiskBytes: Infinity,
    insecureRegistries: ['registry.test', 'other.test'],
    images: baseImages({}, { node: base('node'), static: base('static') }),
    proxy: {},
    buildConcurrency: 1,
    invocationRate: 8,
    builders: { idleMilliseconds: 0, max: 1 },
    workDir: tempFolder(),
    ...changes,
  };
}

/** For a limit whose real size would take a test minutes or gigabytes to pass. */
export function lowerLimit(name: keyof typeof limits, value: number): void {
  const real = limits[name];
  Object.assign(limits, { [name]: value });
  onTestFinished(() => void Object.assign(limits, { [name]: real }));
}
