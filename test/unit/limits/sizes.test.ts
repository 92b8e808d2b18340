import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { Builder } from '../../../lib/build/builder/builder.ts';
import { limits } from '../../../lib/support/limits.ts';
import { serveWebhook } from '../../../src/watcher/webhook.ts';
import { tempFolder } from '../../support/mocks.ts';

const MiB = 1024 * 1024;

/** Stands in for the API server's exec, whose channel 1 is the command's output. */
async function builderWith(layer: Buffer, size = layer.length): Promise<Builder> {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (socket) =>
    socket.send(Buffer.concat([Buffer.from(`\x010 ${size}\n`), layer])),
  );
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const kube = { connection: async () => ({}), url: () => `ws://127.0.0.1:${(server.address() as AddressInfo).port}` };
  return new Builder(kube as any, { metadata: { namespace: 'ours', name: 'build' } } as any);
}

const TOO_LARGE = { type: 'ImageTooLarge', nonRetryable: true };

test('a layer past the limit is refused for good before it is downloaded', async () => {
  const builder = await builderWith(Buffer.alloc(0), limits.layerSize + 1);
  const file = join(tempFolder(), 'layer');
  await expect(builder.download('app', file)).rejects.toMatchObject(TOO_LARGE);
  expect(existsSync(file)).toBe(false);
});

test('a small layer that expands past the limit is refused for good', async () => {
  // Expanding 4 GiB takes over ten seconds.
  const lowered = vi.spyOn(limits, 'layerSize', 'get').mockReturnValue(8 * MiB);
  onTestFinished(() => lowered.mockRestore());
  const builder = await builderWith(gzipSync(Buffer.alloc(8 * MiB + 1)));
  await expect(builder.download('deps', join(tempFolder(), 'layer'))).rejects.toMatchObject(TOO_LARGE);
});

test('a push event of over 25 MiB is refused before it is sent', async () => {
  const server = serveWebhook(0, 'secret', () => 0);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const headers = { 'content-length': 25 * MiB + 1 };
  const outgoing = request({ host: '127.0.0.1', port, method: 'POST', path: '/webhook', headers });
  outgoing.flushHeaders();
  const [response] = await once(outgoing, 'response');
  outgoing.destroy();
  expect(response.statusCode).toBe(413);
});

test.each(Object.entries(limits))('docs/limits.md states %s as it is', (name, value) => {
  const row = readFileSync('docs/limits.md', 'utf8')
    .split('\n')
    .find((line) => line.includes(`\`${name}\``));
  const [, amount = '', unit = ''] = /\| ([\d,]+) ?(KiB|MiB|GiB|s)? +\|/.exec(row ?? '') ?? [];
  const scale = { KiB: 1024, MiB, GiB: 1024 * MiB, s: 1000 }[unit] ?? 1;
  expect(Number(amount.replaceAll(',', '')) * scale).toBe(value);
});
