import type { Metadata, Ref } from '../../crds/metadata.ts';
import { GROUP } from './kinds.ts';

export const FINALIZER = `${GROUP}/cleanup`;

export const labels = {
  function: `${GROUP}/function`,
  /** The number of the release that an object belongs to. */
  release: `${GROUP}/release`,
  /** A workload's name, on its pods. Unlike the number, no earlier Function of the same name has used it. */
  workload: `${GROUP}/workload`,
  /** `function` on pods that serve, `build` on build pods, `log` and `pod-log` on stored logs. */
  role: `${GROUP}/role`,
  schedule: `${GROUP}/schedule`,
  /** The Function that a preview is of. */
  previewOf: `${GROUP}/preview-of`,
} as const;

export const annotations = {
  /** A new value has the repository looked at now. `status.handled.poll` takes it once that is done. */
  poll: `${GROUP}/poll`,
  /** The Function that `spec.image` was promoted from. */
  promotedFrom: `${GROUP}/promoted-from`,
} as const;

export function keyOf({ namespace, name }: Ref): string {
  return `${namespace}/${name}`;
}

/**
 * Names a release's Deployment. The piece of the uid keeps it clear of the user's own objects
 * and of an earlier Function with the same name; the cut leaves room for suffixes within 63 characters.
 */
export function workloadName({ name, uid }: Pick<Metadata, 'name' | 'uid'>, release: number | 'builder'): string {
  return `${name.slice(0, 40).replace(/-+$/, '')}-${release}-${uid.slice(0, 6)}`;
}

export function builderRef(owner: Metadata): Ref {
  return { namespace: owner.namespace, name: workloadName(owner, 'builder') };
}

export function podSelector({ name }: Ref, workload: string): Record<string, string> {
  return { [labels.function]: name, [labels.workload]: workload };
}

export function selectorText(selector: Record<string, string>): string {
  return Object.entries(selector)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}

export function functionWorkflowId(cluster: string, ref: Ref): string {
  return `${cluster}/${keyOf(ref)}`;
}

export function releaseRef({ namespace, name }: Ref, number: number): Ref {
  return { namespace, name: `${name}-${number}` };
}

export function releaseWorkflowId(cluster: string, fn: Ref, number: number): string {
  return `${functionWorkflowId(cluster, fn)}/release/${number}`;
}

export function invocationWorkflowId(cluster: string, { namespace, name }: Ref): string {
  return `${cluster}/${namespace}/invocation/${name}`;
}

export function scheduleId(cluster: string, ref: Ref, schedule: string): string {
  return `${functionWorkflowId(cluster, ref)}/schedule/${schedule}`;
}

export function refOf(key: string): Ref {
  const [namespace = '', name = ''] = key.split('/');
  return { namespace, name };
}
