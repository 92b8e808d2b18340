// Funcflow's side of each comparison.
import { createHmac, randomUUID } from 'node:crypto';
import { request } from 'undici';
import { commandAnnotation, type Command } from '../../lib/release/situation.ts';
import { OPERATOR_NAMESPACE, REGISTRY } from '../../src/sandbox/network.ts';
import type { KubeObject } from '../support/api.ts';
import { Namespace } from '../support/namespace.ts';
import { SHORT_BAKE } from '../support/releases.ts';
import { credentials } from '../support/sandbox.ts';
import { timed } from './group.ts';
import { pushed, serving, type Guard } from './observe.ts';
import type { Stages } from './results.ts';
import type { Change, Timing } from './sides/side.ts';
import type { Workspace } from './workspace.ts';

export const system = new Namespace(OPERATOR_NAMESPACE);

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

/** Returns a way to send the push event of a commit, with the fields that GitHub's has for it. */
async function webhookOf({ url, commit }: Change): Promise<() => Promise<void>> {
  const address = (await system.get('Service', 'funcflow')).spec.clusterIP;
  const body = JSON.stringify({
    ref: 'refs/heads/main',
    after: commit,
    repository: { clone_url: url, default_branch: 'main' },
  });
  const signature = createHmac('sha256', credentials.webhookSecret).update(body).digest('hex');
  const headers = {
    'content-type': 'application/json',
    'x-github-event': 'push',
    'x-hub-signature-256': `sha256=${signature}`,
  };
  return async () => {
    const response = await request(`http://${address}:8080/webhook`, { method: 'POST', headers, body });
    const answer = await response.body.text();
    if (response.statusCode !== 202) throw new Error(`The webhook answered ${response.statusCode}: ${answer}`);
  };
}

function specOf({ url }: Change, path: string | undefined, enabled: boolean): object {
  // With polling on, a release could start before its clock. An SBOM would be made during a peer's turn.
  return { source: { git: { url, path, interval: '0s' } }, build: { sbom: false }, deploy: { enabled }, ...SHORT_BAKE };
}

/** Times a release from its cause to an event, and then waits for its end. */
async function timeRelease(space: Workspace, name: string, cause: () => Promise<unknown>, event: () => Promise<void>) {
  const number = nextRelease(space, name);
  // The watch for the event starts at once, as a peer's does.
  const [milliseconds] = await Promise.all([timed(event), cause()]);
  return { milliseconds, stages: await released(space, name, number) };
}

/** Times a commit until it is pushed, for a Function that does not deploy. A first build starts at the apply. */
export async function buildCommit(space: Workspace, name: string, change: Change, path?: string): Promise<Timing> {
  const apply = () => space.ns.applyFunction(name, specOf(change, path, false));
  const repository = `${REGISTRY}/functions/${space.ns.name}/${name}`;
  return timeRelease(space, name, change.kind === 'first' ? apply : await webhookOf(change), () =>
    pushed(repository, change.commit, failureGuard(space, name)),
  );
}

/** Makes a Function deploy, at the newest commit. */
export async function startServing(space: Workspace, name: string, change: Change, path?: string): Promise<void> {
  await space.ns.applyFunction(name, specOf(change, path, true));
  await (
    await webhookOf(change)
  )();
  await serving(space, name, change.version, failureGuard(space, name));
  await space.until(() => space.get('Function', name)?.status.attempt.finishedAt);
}

/** Times a commit from its webhook until it answers. */
export async function releaseCommit(space: Workspace, name: string, change: Change): Promise<Timing> {
  return timeRelease(space, name, await webhookOf(change), () =>
    serving(space, name, change.version, failureGuard(space, name)),
  );
}
