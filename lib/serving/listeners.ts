// Finds the TCP ports that a function's pod listens on.

import { Writable } from 'node:stream';
import ipaddr from 'ipaddr.js';
import type { Kube } from '../kube/client.ts';
import { exec } from '../kube/exec.ts';
import { lastWarning } from '../kube/logs.ts';
import type { Pod } from '../kube/objects.ts';
import { answerOnLoopback } from '../kube/port-forward.ts';
import { tryPort } from './connect.ts';
import { FUNCTION_CONTAINER } from './pod.ts';

export interface Listener {
  port: number;
  loopback: boolean;
}

/** A row in the state 0A, which is LISTEN: its local address and port. */
const LISTENING = /^ *\d+: ([0-9A-F]{8}|[0-9A-F]{32}):([0-9A-F]{4}) [0-9A-F:]+ 0A /gm;
/** The image's `cat` is the tenant's program. */
const MAX_TABLE_BYTES = 256 * 1024;
const USUAL_PORTS = [80, 3000, 4000, 5000, 8000, 8080, 8081, 8888, 9000];

/** Reads /proc/net/tcp and tcp6, as a little-endian node writes them. */
export function parseListeners(table: string): Listener[] {
  return [...table.matchAll(LISTENING)].map(([, hex = '', port = '']) => {
    const address = ipaddr.fromByteArray([...Buffer.from(hex, 'hex').swap32()]);
    return { port: parseInt(port, 16), loopback: ipaddr.process(address.toString()).range() === 'loopback' };
  });
}

export async function readListeners(kube: Kube, pod: Pod, signal: AbortSignal): Promise<Listener[]> {
  return parseListeners(await readSockets(kube, pod, signal));
}

/** True if some client is connected to the function's port, which is the state 01. */
export async function hasOpenConnections(kube: Kube, pod: Pod): Promise<boolean> {
  const hex = (pod.spec.port ?? 0).toString(16).toUpperCase().padStart(4, '0');
  return new RegExp(`^ *\\d+: \\w+:${hex} \\S+ 01 `, 'm').test(await readSockets(kube, pod, AbortSignal.timeout(5000)));
}

/** The kernel's tables. It needs `cat` in the image. */
async function readSockets(kube: Kube, pod: Pod, signal: AbortSignal): Promise<string> {
  let table = '';
  const output = new Writable({
    write(chunk: Buffer, _encoding, done) {
      table += chunk.toString('latin1');
      done(table.length > MAX_TABLE_BYTES ? new Error('the pod has too many sockets') : null);
    },
  });
  const command = ['cat', '/proc/net/tcp', '/proc/net/tcp6'];
  await exec(kube, pod.metadata, FUNCTION_CONTAINER, { command, output, signal }).catch((error: Error) => {
    // A kernel without IPv6 has only the first table.
    if (!/tcp6.*No such file/.test(error.message)) throw error;
  });
  return table;
}

/** The listeners on the expected port and the usual ones, found by connecting to them. */
export async function dialListeners(kube: Kube, pod: Pod, expected: number, signal: AbortSignal): Promise<Listener[]> {
  const ports = [...new Set([expected, ...USUAL_PORTS])];
  // Loopback first, or a server that starts between the two would seem to listen only there.
  const inside = await answerOnLoopback(kube, pod.metadata, ports, signal);
  const outside = await Promise.all(ports.map((port) => tryPort(pod, port, 500)));
  // A network policy can refuse the operator's connections, but not the kubelet's.
  if (!/connection refused/.test((await lastWarning(kube, pod.metadata)) ?? '')) return [];
  return ports.flatMap((port, index) =>
    inside.includes(port) || outside[index] === 'open' ? [{ port, loopback: outside[index] === 'refused' }] : [],
  );
}
