// Funcflow's side of each comparison.
import { createHmac, randomUUID } from 'node:crypto';
import { request } from 'undici';
import { commandAnnotation, type Command } from '../../lib/release/situation.ts';
import { OPERATOR_NAMESPACE, REGISTRY } from '../../src/sandbox/network.ts';
import type { KubeObject } from '../support/api.ts';
import { Namespace } from '../support/namespace.ts';
import { SHORT_BAKE } from '../support/releases.ts';
import type { Repo } from '../support/repo.ts';
import { credentials } from '../support/sandbox.ts';
import { pushed, serving, type Guard } from './observe.ts';
import type { Stages } from './results.ts';
import type { Workspace } from './workspace.ts';

export const system = new Namespace(OPERATOR_NAMESPACE);

/** Milliseconds from the start of a change. */
export interface Timing {
  pushed: number;
  serving: number;
  stages?: Stages;
  /** Whether the pipeline installed the dependencies, rather than taking them from its cache. */
  installed?: boolean;
}

export function isReady(fn: KubeObject | undefined): boolean {
  return fn?.status?.phase === 'Ready' && fn.status.observedGeneration === fn.metadata.generation;
}

export function failureGuard(space: Workspace, name: string): Guard {
  return () => {
    const status = space.get('Function', name)?.status;
    if (status?.phase === 'Failed') throw new Error(`The Function ${name} failed: ${status.message}`);
  };
}

/** Waits for the end of the release with this number, and returns the times of its steps. */
export async function released(space: Workspace, name: string, number: number): Promise<Stages> {
  const guard = failureGuard(space, name);
  const { stages } = await space.until(() => {
    guard();
    const attempt = space.get('Function', name)?.status?.attempt;
    return attempt?.number >= number && attempt.finishedAt && attempt;
  });
  return Object.fromEntries(stages.map((stage: KubeObject) => [stage.name, stage.milliseconds]));
}

export function nextRelease(space: Workspace, name: string): number {
  return (space.get('Function', name)?.status?.attempt?.number ?? 0) + 1;
}

export function sendCommand({ ns }: Workspace, name: string, command: Command): Promise<KubeObject> {
  return ns.patch('Function', name, { metadata: { annotations: { [commandAnnotation(command)]: randomUUID() } } });
}

async function postWebhook(address: string, url: string): Promise<void> {
  const body = JSON.stringify({ repository: { clone_url: url } });
  const signature = createHmac('sha256', credentials.webhookSecret).update(body).digest('hex');
  const headers = { 'content-type': 'application/json', 'x-hub-signature-256': `sha256=${signature}` };
  const response = await request(`http://${address}:8080/webhook`, { method: 'POST', headers, body });
  const answer = await response.body.text();
  if (response.statusCode !== 202) throw new Error(`The webhook answered ${response.statusCode}: ${answer}`);
}

/** Releases a repository's head: by applying the Function the first time, and by the webhook after that. */
export async function releaseCommit(
  space: Workspace,
  name: string,
  { repo, path, version }: { repo: Repo; path?: string; version: string },
): Promise<Timing> {
  const number = nextRelease(space, name);
  const guard = failureGuard(space, name);
  const operator = (await system.get('Service', 'funcflow')).spec.clusterIP;

  const start = performance.now();
  // With polling on, a release could start before its clock.
  if (number === 1)
    await space.ns.applyFunction(name, { source: { git: { url: repo.url, path, interval: '0s' } }, ...SHORT_BAKE });
  else await postWebhook(operator, repo.url);
  await pushed(`${REGISTRY}/functions/${space.ns.name}/${name}`, repo.head, guard);
  const toPushed = performance.now() - start;
  await serving(space, name, version, guard);
  const toServing = performance.now() - start;
  return { pushed: toPushed, serving: toServing, stages: await released(space, name, number) };
}
