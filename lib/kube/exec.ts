import { once } from 'node:events';
import { Writable, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createWebSocketStream, WebSocket, type ClientOptions } from 'ws';
import type { Ref } from '../../crds/metadata.ts';
import { failureMessage, KubeError, pathOf, type Kube } from './client.ts';
import { kinds } from './kinds.ts';

const CHANNEL = { stdin: 0, stdout: 1, stderr: 2, status: 3, close: 255 };

interface Exec {
  command: string[];
  input?: () => Readable;
  output?: Writable;
  signal: AbortSignal;
}

/**
 * Runs a command in a pod, through the API server. The client library's own exec ignores back-pressure, which
 * would put a whole layer into the operator's memory.
 */
export async function exec(
  kube: Kube,
  pod: Ref,
  container: string,
  { command, input, output, signal }: Exec,
): Promise<void> {
  const query = [
    ...command.map((word) => ['command', word]),
    ['container', container],
    ['stdin', String(Boolean(input))],
    ['stdout', 'true'],
    ['stderr', 'true'],
  ];
  const options = {
    ...((await kube.connection()) as ClientOptions),
    handshakeTimeout: 30_000,
    perMessageDeflate: false,
  };
  const socket = new WebSocket(kube.url(pathOf(kinds.pod, pod, 'exec'), query), 'v5.channel.k8s.io', options);
  const frames = createWebSocketStream(socket, { readableObjectMode: true }).on('error', () => undefined);
  const refused = new Promise<never>((_resolve, reject) =>
    socket.once('unexpected-response', (_request, response) => {
      void failureMessage(response).then((message) => reject(new KubeError(response.statusCode ?? 0, message)), reject);
    }),
  );
  let status = '';
  let stderr = '';

  async function* stdout(): AsyncGenerator<Buffer> {
    for await (const frame of frames as AsyncIterable<Buffer>) {
      const payload = frame.subarray(1);
      if (frame[0] === CHANNEL.stdout) yield payload;
      if (frame[0] === CHANNEL.stderr) stderr = (stderr + payload.toString()).slice(-2000);
      if (frame[0] === CHANNEL.status) status += payload.toString();
      if (status) return;
    }
  }

  async function* stdin(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of source) yield Buffer.concat([Buffer.of(CHANNEL.stdin), chunk]);
    yield Buffer.of(CHANNEL.close, CHANNEL.stdin);
  }

  // Load balancers drop a connection that is silent for some minutes.
  const keepAlive = setInterval(() => socket.readyState === socket.OPEN && socket.ping(), 30_000);
  try {
    await Promise.race([once(socket, 'open', { signal }), refused]);
    const discard = new Writable({ write: (_chunk, _encoding, done) => done() });
    const received = pipeline(stdout, output ?? discard, { signal });
    const sent = input && pipeline(input(), stdin, frames, { signal, end: false });
    // The command's own verdict says more than the broken pipe that its early exit causes.
    await Promise.race([received, Promise.resolve(sent).then(() => received)]);
  } finally {
    clearInterval(keepAlive);
    frames.destroy();
    socket.terminate();
  }
  const verdict = JSON.parse(status || '{"message":"the connection to the pod broke"}') as {
    status?: string;
    message?: string;
  };
  if (verdict.status !== 'Success') throw new Error(`${verdict.message}${stderr && `: ${stderr.trim()}`}`);
}
