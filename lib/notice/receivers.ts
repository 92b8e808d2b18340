import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FunctionResource } from '../../crds/function.ts';
import type { NoticeEvent, Receiver } from '../../crds/notify.ts';
import { missingInput } from '../kube/inputs.ts';
import type { KubeServices } from '../kube/services.ts';
import { transient } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import type { Settings } from '../support/settings.ts';

/** The chart's receivers have their Secrets as folders in the operator's pod. */
export type KnownReceiver = Receiver & { folder?: string };

export function isCommitStatus({ type }: Receiver): boolean {
  return type !== 'slack' && type !== 'webhook';
}

export function receiversOf({ notify }: Settings, { spec }: FunctionResource): KnownReceiver[] {
  return spec.notify ?? notify ?? [];
}

/** It stays the same when the list is reordered. */
export function receiverId({ type, secretRef }: Receiver): string {
  return `${type}-${hashOf(secretRef.name).slice(0, 6)}`;
}

export function wants(receiver: Receiver, event: NoticeEvent): boolean {
  return receiver.events?.includes(event) ?? (isCommitStatus(receiver) || !['Started', 'Superseded'].includes(event));
}

export async function secretOf(
  { inputs }: KubeServices,
  namespace: string,
  { secretRef: { name }, folder }: KnownReceiver,
): Promise<Record<string, string>> {
  if (folder) {
    const keys = (await readdir(folder)).filter((key) => !key.startsWith('.'));
    const entries = keys.map(async (key) => [key, await readFile(join(folder, key), 'utf8')]);
    return Object.fromEntries(await Promise.all(entries)) as Record<string, string>;
  }
  const secret = await inputs.secret(namespace, name);
  // It may be applied a moment after the Function.
  if (!secret) throw transient('InputMissing', missingInput(namespace, `Secret/${name}`).message);
  return secret;
}
