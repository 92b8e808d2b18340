import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { KubeObject, Ref } from '../../crds/metadata.ts';
import type { Kind } from './kinds.ts';

export const FIELD_MANAGER = 'funcflow';

export class KubeError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** For `.catch()`: turns the given status codes into `undefined`. */
export function tolerate(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof KubeError && codes.includes(error.code)) return undefined;
    throw error;
  };
}

export interface CallOptions {
  method?: string;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: unknown;
  /** Replaces the default deadline of 30 seconds. */
  signal?: AbortSignal;
}

export interface List<T> {
  metadata: { resourceVersion: string; continue?: string };
  items: T[];
}

export function pathOf(kind: Kind, { namespace, name }: Partial<Ref> = {}, subresource?: string): string {
  const root = `/${kind.apiVersion.includes('/') ? 'apis' : 'api'}/${kind.apiVersion}`;
  const parts = [...(namespace ? ['namespaces', namespace] : []), kind.plural, name, subresource];
  return [root, ...parts.filter((part) => part !== undefined).map(encodeURIComponent)].join('/');
}

/** The Kubernetes API over one pool of kept-alive connections, with deadlines and patience for 429. */
export class Kube {
  readonly config = new KubeConfig();
  /** Namespaces that are gone, though objects are left in them. Nobody can write to those, so they count as absent. */
  readonly vanished = new Set<string>();
  #connection?: { options: Promise<https.RequestOptions>; expires: number };

  constructor({ kubeconfig, context }: { kubeconfig?: string; context?: string } = {}) {
    if (kubeconfig) this.config.loadFromFile(kubeconfig);
    else this.config.loadFromDefault();
    if (context) this.config.setCurrentContext(context);
  }

  url(path: string, query: Record<string, string> | string[][] = {}): URL {
    const cluster = this.config.getCurrentCluster();
    if (!cluster) throw new Error(`the kubeconfig has no context "${this.config.getCurrentContext()}"`);
    const url = new URL(cluster.server.replace(/\/$/, '') + path);
    url.search = new URLSearchParams(query as Record<string, string>).toString();
    return url;
  }

  /** Credentials and the pool. Both are renewed each minute, because tokens and certificates rotate. */
  connection(): Promise<https.RequestOptions> {
    if (!this.#connection || this.#connection.expires < Date.now()) {
      const options: https.RequestOptions = {};
      const ready = this.config.applyToHTTPSOptions(options).then(() => {
        const agent = options.agent as https.Agent;
        Object.assign(agent, { keepAlive: true });
        agent.options.timeout = 30_000;
        return options;
      });
      this.#connection = { options: ready, expires: Date.now() + 60_000 };
    }
    return this.#connection.options;
  }

  /** Sends a request and returns the open answer, for watches and logs. */
  async open(path: string, call: CallOptions = {}): Promise<IncomingMessage> {
    const { method, query, headers, body, signal = AbortSignal.timeout(30_000) } = call;
    for (;;) {
      const connection = await this.connection();
      const request = https.request(this.url(path, query), {
        ...connection,
        method,
        signal,
        headers: { 'user-agent': FIELD_MANAGER, 'content-type': 'application/json', ...connection.headers, ...headers },
      });
      request.end(body === undefined ? undefined : JSON.stringify(body));
      const [response] = (await once(request, 'response')) as [IncomingMessage];
      // From here on, a broken connection surfaces on the answer.
      request.on('error', (error) => response.destroy(error));
      const code = response.statusCode ?? 0;
      if (code < 300) return response;
      const message = await failureMessage(response);
      const namespace = /^namespaces "(.+)" not found$/.exec(message)?.[1];
      if (namespace && path.includes(`/namespaces/${namespace}/`)) this.vanished.add(namespace);
      if (code !== 429) throw new KubeError(code, message);
      await sleep(1000 * Number(response.headers['retry-after'] ?? 1), undefined, { signal });
    }
  }

  async call<T>(path: string, options?: CallOptions): Promise<T> {
    return (await json(await this.open(path, options))) as T;
  }

  /** Returns `undefined` when the object does not exist. */
  async get<T = KubeObject>(kind: Kind, ref: Partial<Ref>): Promise<T | undefined> {
    if (this.vanished.has(ref.namespace ?? '')) return undefined;
    return this.call<T>(pathOf(kind, ref)).catch(tolerate(404));
  }

  async list<T = KubeObject>(kind: Kind, namespace?: string, query?: Record<string, string>): Promise<T[]> {
    return (await this.call<List<T>>(pathOf(kind, { namespace }), { query })).items;
  }

  create<T = KubeObject>(kind: Kind, object: Manifest): Promise<T> {
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...object };
    return this.call(pathOf(kind, { namespace: object.metadata.namespace }), { method: 'POST', body });
  }

  /** Server-side apply, taking over the fields that it sets. */
  apply<T = KubeObject>(kind: Kind, object: Manifest, fieldManager = FIELD_MANAGER): Promise<T> {
    return this.call(pathOf(kind, object.metadata), {
      method: 'PATCH',
      query: { fieldManager, force: 'true' },
      headers: { 'content-type': 'application/apply-patch+yaml' },
      body: { apiVersion: kind.apiVersion, kind: kind.kind, ...object },
    });
  }

  /** An array is a JSON Patch; an object is a merge patch. */
  patch<T = KubeObject>(kind: Kind, ref: Ref, body: object, subresource?: string): Promise<T> {
    const headers = { 'content-type': `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json` };
    return this.call(pathOf(kind, ref, subresource), {
      method: 'PATCH',
      query: { fieldManager: FIELD_MANAGER },
      headers,
      body,
    });
  }

  /** Deletes the object and what it owns. With a uid, a successor of the same name is left alone. */
  async delete(
    kind: Kind,
    ref: Ref & { uid?: string },
    { resourceVersion, gracePeriodSeconds }: { resourceVersion?: string; gracePeriodSeconds?: number } = {},
  ): Promise<void> {
    const body = {
      propagationPolicy: 'Background',
      gracePeriodSeconds,
      preconditions: { uid: ref.uid, resourceVersion },
    };
    const headers = { 'content-length': String(JSON.stringify(body).length) };
    await this.call(pathOf(kind, ref), { method: 'DELETE', headers, body }).catch(tolerate(404, 409));
  }
}

/** An object as it is sent to the API server. */
export interface Manifest {
  metadata: Partial<KubeObject['metadata']> & { generateName?: string };
  [field: string]: unknown;
}

export async function failureMessage(response: IncomingMessage): Promise<string> {
  const body = await text(response);
  const isStatus = response.headers['content-type']?.startsWith('application/json');
  return (isStatus ? (JSON.parse(body) as { message?: string }).message : body.trim()) ?? `HTTP ${response.statusCode}`;
}
