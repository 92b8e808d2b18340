// The two events that stop a clock. Every side is observed by these same functions.
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { REGISTRY } from '../../src/sandbox/network.ts';
import { PATIENCE, type Workspace } from './workspace.ts';

const [REGISTRY_INTERVAL, SERVICE_INTERVAL] = [4, 10];

/** Throws once the awaited event can no longer happen. */
export type Guard = () => void;

/** Resolves when a repository has a tag for the commit. */
export async function pushed(repository: string, commit: string, guard?: Guard): Promise<void> {
  const url = `http://${REGISTRY}/v2${repository.slice(REGISTRY.length)}/tags/list`;
  for (const start = performance.now(); performance.now() - start < PATIENCE; guard?.()) {
    const { tags } = (await (await request(url)).body.json()) as { tags?: string[] };
    if (tags?.some((tag) => tag.startsWith(commit.slice(0, 12)))) return;
    // A long build is polled less often: the error stays within 2%, and the build keeps the cores.
    await sleep(Math.max(REGISTRY_INTERVAL, (performance.now() - start) / 50));
  }
  throw new Error(`${repository} got no image of ${commit}.`);
}

function ask(host: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { host, agent: false, signal: AbortSignal.timeout(1000) };
    get(options, (response) => text(response).then(resolve, reject)).on('error', reject);
  });
}

/** Resolves at the first answer through a Service that holds the version. Each call has a new connection. */
export async function serving(space: Workspace, service: string, version: string, guard?: Guard): Promise<void> {
  const { promise: answered, resolve } = Promise.withResolvers<boolean>();
  for (const start = performance.now(); performance.now() - start < 180_000; guard?.()) {
    const address = space.get('Service', service)?.spec.clusterIP;
    // Calls overlap, because one to a Service with no rules yet may hang.
    if (address) {
      ask(address).then(
        (body) => body.includes(version) && resolve(true),
        () => {},
      );
    }
    if (await Promise.race([answered, sleep(SERVICE_INTERVAL, false)])) return;
  }
  throw new Error(`The Service ${service} never answered with ${version}.`);
}
