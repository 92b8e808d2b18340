// The router's own server on loopback, before servers that stand in for pods.
import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import type { RouteSettings } from '../../../lib/router/protocol.ts';
import { serverFor } from '../../../src/router/listener.ts';
import { Route } from '../../../src/router/route.ts';
import { eventually } from '../../support/eventually.ts';

async function listening(server: ReturnType<typeof createServer>): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

async function podOf(workload: string, handler: RequestListener, { ready = true } = {}): Promise<any> {
  const server = createServer(handler);
  const port = await listening(server);
  const metadata = { name: `${workload}-${port}`, uid: `${port}`, labels: { 'funcflow.dev/workload': workload } };
  const conditions = [{ type: 'Ready', status: ready ? 'True' : 'False' }];
  return { metadata, status: { podIP: '127.0.0.1', conditions }, port, probe: { tcpSocket: {} }, server };
}

const target = (workload: string, more = {}) => ({ workload, release: 1, wakes: true, ...more });

async function routerFor(pods: any[], changes: Partial<RouteSettings> = {}) {
  const settings = { targets: [target('a')], maxHeld: 1000, holdMilliseconds: 5000, ...changes };
  const wakes: string[] = [];
  const wake = async ({ name }: { name: string }) => wakes.push(name) === 1;
  const route = new Route({ namespace: 'ours', name: 'hello' }, settings, {
    wake,
    shared: { held: 0, isClosing: false },
  });
  route.update(pods);
  const port = await listening(serverFor(route));
  const open = (options: object = {}) => request({ host: '127.0.0.1', port, ...options });
  async function call(options: object = {}, body?: string) {
    const [response] = (await once(open(options).end(body), 'response')) as [IncomingMessage];
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  return { route, port, wakes, open, call };
}

test('a request and its answer pass as they are', async () => {
  const pod = await podOf('a', async (incoming, response) => {
    const { method, url, headers } = incoming;
    response.writeHead(201, { 'set-cookie': ['a=1', 'b=2'], 'x-name': headers['x-name'] });
    response.end(Buffer.from(JSON.stringify({ method, url, headers, body: await text(incoming) })));
  });
  const { call } = await routerFor([pod]);
  const headers = { host: 'another.tenant.svc', 'x-name': 'Zo\xeb', 'x-forwarded-for': '10.0.0.9' };
  const answer = await call({ method: 'PUT', path: '//a%2Fb/../c?d', headers }, '');
  expect(answer).toMatchObject({ status: 201, headers: { 'set-cookie': ['a=1', 'b=2'] } });
  const seen = JSON.parse(answer.body);
  expect(seen).toMatchObject({
    method: 'PUT',
    url: '//a%2Fb/../c?d',
    headers: { host: headers.host, 'x-forwarded-for': '10.0.0.9, 127.0.0.1' },
  });
  expect(answer.headers['x-name']).toBe(seen.headers['x-name']);
});

test('bodies stream in both directions, and a client that leaves ends the request', async () => {
  let isClosed = false;
  const echo = await podOf('a', (incoming, response) => incoming.pipe(response.on('close', () => (isClosed = true))));
  const { open, route } = await routerFor([echo]);
  const megabytes = Readable.from(Array.from({ length: 64 }, () => Buffer.alloc(2 ** 20)));
  const [large] = await once(megabytes.pipe(open({ method: 'POST' })), 'response');
  expect((await buffer(large)).length).toBe(64 * 2 ** 20);

  isClosed = false;
  const live = open({ method: 'POST' }).on('error', () => {});
  live.write('first');
  const [response] = await once(live, 'response');
  expect(String((await once(response, 'data'))[0])).toBe('first');
  expect(route.reports()[0].open).toBe(1);
  response.on('error', () => {});
  live.destroy();
  await eventually(() => isClosed && route.reports()[0].open === 0);
});

test('a WebSocket wakes the function, and counts as open until it closes', async () => {
  const pod = await podOf('a', () => {});
  new WebSocketServer({ server: pod.server }).on('connection', (peer) =>
    peer.on('message', (data) => peer.send(`${data}!`)),
  );
  const { port, route, wakes } = await routerFor([]);
  const socket = new WebSocket(`ws://127.0.0.1:${port}`);
  await eventually(() => wakes.length > 0);
  route.update([pod]);
  await once(socket, 'open');
  socket.send('hi');
  expect(String((await once(socket, 'message'))[0])).toBe('hi!');
  expect(route.reports()[0].open).toBe(1);
  socket.close();
  await eventually(() => route.reports()[0].open === 0);
});

test('held requests keep their bodies, and go to a pod that passes its probe before the kubelet says so', async () => {
  const { call, route } = await routerFor([]);
  const answers = Promise.all(Array.from({ length: 50 }, (_, index) => call({ method: 'POST' }, `${index}`)));
  await eventually(() => route.reports()[0].open === 50);
  route.update([await podOf('a', (incoming, response) => incoming.pipe(response), { ready: false })]);
  expect((await answers).map(({ body }) => Number(body))).toEqual([...Array(50).keys()]);
  expect(route.reports()[0].counts).toMatchObject({ requests: 50, errors: 0, coldStarts: 1 });
});

test('past its bounds a request gets a 503 or a 504 that says why', async () => {
  const { call } = await routerFor([], { maxHeld: 2, holdMilliseconds: 300 });
  const answers = (await Promise.all([call(), call(), call()])).map(({ status, body }) => `${status} ${body}`).sort();
  expect(answers).toEqual([
    expect.stringMatching(/^503 .*2 requests wait/),
    ...Array(2).fill(expect.stringMatching(/^504 .*0.3 s/)),
  ]);
});

test('a pod that refuses the connection costs no request, and one that drops a POST is not sent it again', async () => {
  let posts = 0;
  const good = await podOf('a', (incoming, response) =>
    incoming.url === '/drop' ? (posts++, response.destroy()) : incoming.pipe(response),
  );
  const dead = await podOf('a', () => {});
  dead.server.close();
  const { call } = await routerFor([dead, good]);
  for (const body of ['one', 'two']) expect(await call({ method: 'POST' }, body)).toMatchObject({ status: 200, body });
  expect([(await call({ method: 'POST', path: '/drop' })).status, posts]).toEqual([502, 1]);
});

test.each([1, 10, 33, 99])(
  'a canary at %i%% never has more than its share, and its errors are its own',
  async (weight) => {
    const pods = [
      await podOf('a', (_, response) => response.end()),
      await podOf('b', (_, response) => response.writeHead(500).end()),
    ];
    const { call, route } = await routerFor(pods, { targets: [target('a'), target('b', { weight, window: 'w' })] });
    let failed = 0;
    for (let sent = 1; sent <= 100; sent++) {
      if ((await call()).status === 500) failed++;
      expect(failed).toBe(Math.floor((sent * weight) / 100));
    }
    expect(route.reports().map(({ window }) => window)).toMatchObject([
      { errors: 0 },
      { id: 'w', requests: weight, errors: weight },
    ]);
  },
);
