import { spawn } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { OPERATOR_NAMESPACE } from '../network.ts';

const CONTAINERS = '/run/containerd/io.containerd.runtime.v2.task/k8s.io';

interface ContainerSpec {
  process: { args: string[] };
  annotations: Record<string, string>;
}

/**
 * Connects to a port on the loopback of the embedded Temporal's pod. Unlike a port-forward, it finds the pod afresh for
 * each connection and without the API server, so it works at once after a new pod and all through an outage.
 */
export async function connectToTemporal(port: number): Promise<Duplex> {
  const pids = await Promise.all((await readdir(CONTAINERS)).map((id) => temporalPid(id).catch(() => 0)));
  const newest = Math.max(0, ...pids);
  if (newest === 0) throw new Error('The embedded Temporal is not running.');
  const socat = ['socat', 'STDIO', `TCP:127.0.0.1:${port},nodelay`];
  const child = spawn('nsenter', ['--net', `--target=${newest}`, ...socat], { stdio: ['pipe', 'pipe', 'ignore'] });
  const connection = Duplex.from({ readable: child.stdout, writable: child.stdin });
  child.on('error', (error) => connection.destroy(error));
  return connection.on('close', () => child.kill());
}

/** The container's process id if it is the operator's Temporal, and otherwise 0. */
async function temporalPid(id: string): Promise<number> {
  const spec = JSON.parse(await readFile(join(CONTAINERS, id, 'config.json'), 'utf8')) as ContainerSpec;
  const inNamespace = spec.annotations['io.kubernetes.cri.sandbox-namespace'] === OPERATOR_NAMESPACE;
  if (!inNamespace || !spec.process.args.includes('start-dev')) return 0;
  return Number(await readFile(join(CONTAINERS, id, 'init.pid'), 'utf8'));
}
