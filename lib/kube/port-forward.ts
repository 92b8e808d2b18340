import { on, once } from 'node:events';
import { WebSocket } from 'ws';
import type { Ref } from '../../crds/metadata.ts';
import { pathOf, type Kube } from './client.ts';
import { kinds } from './kinds.ts';

// A forwarded connection that opens says nothing, so the server must be made to speak. This asks for no route.
const GREETING = Buffer.from('OPTIONS * HTTP/1.0\r\n\r\n');
const PATIENCE_MILLISECONDS = 2000;

/** The ports, of those given, on which a server answers at the pod's own loopback address. */
export async function answerOnLoopback(kube: Kube, pod: Ref, ports: number[], signal: AbortSignal): Promise<number[]> {
  const url = kube.url(pathOf(kinds.pod, pod, 'portforward'), { ports: ports.join(',') });
  const socket = new WebSocket(url, 'v4.channel.k8s.io', await kube.connection());
  socket.on('error', () => undefined);
  // Each port has a channel for data and then one for errors. A channel's first frame only names its port.
  const frames = on(socket, 'message', { close: ['close'] }) as AsyncIterable<[Buffer]>;
  const opened = new Set<number>();
  const answered = new Map<number, boolean>();
  const timer = setTimeout(() => socket.terminate(), PATIENCE_MILLISECONDS);
  try {
    await once(socket, 'open', { signal });
    for await (const [frame] of frames) {
      const channel = frame[0] ?? 0;
      const [port, isData] = [ports[Math.floor(channel / 2)]!, channel % 2 === 0];
      if (opened.has(channel)) answered.set(port, answered.get(port) ?? isData);
      else if (isData) socket.send(Buffer.concat([Buffer.of(channel), GREETING]));
      opened.add(channel);
      if (answered.size === ports.length) break;
    }
  } finally {
    clearTimeout(timer);
    socket.terminate();
  }
  return ports.filter((port) => answered.get(port));
}
