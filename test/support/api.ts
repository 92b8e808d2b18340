import { readFileSync } from 'node:fs';
import { Pool } from 'undici';
import { parse } from 'yaml';
import { sandbox } from './sandbox.ts';

/** Tests read whatever field they are about, so objects are loosely typed. */
export type KubeObject = Record<string, any>;

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const kubeconfig = parse(readFileSync(sandbox.kubeconfig, 'utf8'));
const [{ cluster }, { user }] = [kubeconfig.clusters[0], kubeconfig.users[0]];
const pool = new Pool(cluster.server, {
  connections: 16,
  connect: {
    ca: atob(cluster['certificate-authority-data']),
    cert: atob(user['client-certificate-data']),
    key: atob(user['client-key-data']),
  },
});

/** One request to the API server as its administrator, over a kept-alive connection. */
export async function api(method: string, path: string, body?: unknown, type = 'application/json'): Promise<any> {
  const response = await pool.request({ method, path, body: JSON.stringify(body), headers: { 'content-type': type } });
  const text = await response.body.text();
  const result = response.headers['content-type']?.includes('json') ? JSON.parse(text) : text;
  if (response.statusCode >= 400) throw new ApiError(response.statusCode, result.message ?? text);
  return result;
}

interface Resource {
  apiVersion: string;
  kind: string;
  name: string;
  namespaced: boolean;
}

const resources = new Map<string, Resource>();
const prefixOf = (apiVersion: string) => (apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`);

async function discover(apiVersion: string): Promise<void> {
  for (const found of (await api('GET', prefixOf(apiVersion))).resources) {
    if (found.name.includes('/')) continue;
    resources.set(`${apiVersion} ${found.kind}`, { ...found, apiVersion });
    if (!resources.has(found.kind)) resources.set(found.kind, { ...found, apiVersion });
  }
}

/** Finds a kind, such as `Deployment`. Core kinds and Funcflow's win over others of the same name. */
export async function resourceOf(kind: string, apiVersion?: string): Promise<Resource> {
  const key = apiVersion ? `${apiVersion} ${kind}` : kind;
  if (!resources.has(key)) {
    const groups: string[] = (await api('GET', '/apis')).groups.flatMap((group: any) =>
      [group.preferredVersion, ...group.versions].map(({ groupVersion }) => groupVersion),
    );
    const ours = groups.filter((group) => group.startsWith('funcflow.dev/'));
    for (const version of new Set(['v1', ...ours, ...(apiVersion ? [apiVersion] : groups)])) await discover(version);
  }
  const resource = resources.get(key);
  if (!resource) throw new Error(`The cluster has no kind ${key}.`);
  return resource;
}

export function collectionPath({ apiVersion, name, namespaced }: Resource, namespace: string): string {
  return `${prefixOf(apiVersion)}${namespaced ? `/namespaces/${namespace}` : ''}/${name}`;
}
