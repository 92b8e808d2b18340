import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { eventually } from './eventually.ts';
import type { Namespace } from './namespace.ts';
import { runInCluster } from './sandbox.ts';

type Mode = 'keepAlive' | 'fresh';

export interface LoadReport {
  requests: number;
  /** The first 50 requests that got an error, or any status but 200. None is retried. */
  failures: string[];
  /** Each distinct body, in the order of first sight. */
  answers: Record<Mode, string[]>;
  last: Partial<Record<Mode, string>>;
  /** How many requests went over a connection that had been used before. */
  reusedConnections: number;
  /** How many connections the clients that keep theirs had to open. */
  keptConnections: number;
}

export interface LoadOptions {
  path?: string;
  /** An ingress that routes by the Service's name, in place of the Service. */
  via?: { address: string; port: number };
  /** How many clients keep their connection. As many again open a new one for each request. */
  clients?: number;
  /** Each client's milliseconds between an answer and its next request. */
  pause?: number;
  /** The load ends by itself after this many milliseconds, and `stop` then fails. */
  limit?: number;
}

export interface Load extends AsyncDisposable {
  /** Waits until each kind of client is getting this body. */
  untilAnswer(body: string, modes?: Mode[]): Promise<void>;
  stop(): Promise<LoadReport>;
}

const CLIENT = fileURLToPath(new URL('load-client.js', import.meta.url));

/**
 * Sends steady requests through a Service from inside the cluster's network. Resolves once they are being answered.
 *
 *   await using load = await startLoad(ns, 'hello');
 *   expect((await load.stop()).failures).toEqual([]);
 */
export async function startLoad(ns: Namespace, service: string, options: LoadOptions = {}): Promise<Load> {
  const host = `${service}.${ns.name}.svc.cluster.local`;
  // On a busy node, the proxy may learn of a new Service some time after the Function is Ready.
  await eventually(() => ns.call(service, { path: options.path, timeout: 2000 }));
  const settings = { host, path: '/', clients: 2, pause: 40, limit: 240_000, ...options };
  const client = runInCluster([process.execPath, CLIENT, JSON.stringify(settings)], { reject: false });
  let report: LoadReport | undefined;
  createInterface(client.stdout).on('line', (line) => (report = JSON.parse(line)));

  const end = () => {
    client.stdin.end();
    return client;
  };
  const until = (check: (last?: string) => boolean, modes: Mode[] = ['keepAlive', 'fresh']) =>
    eventually(() => {
      if (modes.every((mode) => check(report?.last[mode]))) return;
      throw new Error(`The load on ${host} did not get the expected answer: ${JSON.stringify(report)}`);
    });

  await until((last) => last !== undefined);
  return {
    untilAnswer: (body, modes) => until((last) => last === body, modes),
    async stop() {
      const { failed, stdout, stderr } = await end();
      if (failed) throw new Error(`The load on ${host} ended before it was stopped. ${stderr}`);
      return JSON.parse(stdout.slice(stdout.lastIndexOf('\n') + 1));
    },
    [Symbol.asyncDispose]: async () => void (await end()),
  };
}
