import { GROUP, type Metadata, type Ref } from './kinds.ts';

export const FINALIZER = `${GROUP}/cleanup`;

export const labels = {
  function: `${GROUP}/function`,
  /** The number of the release that an object belongs to. */
  release: `${GROUP}/release`,
  /** A release's name, on its pods. Unlike the number, no earlier Function of the same name has used it. */
  workload: `${GROUP}/workload`,
  /** `function` on pods that serve, `build` on build pods, `log` on a stored build log. */
  role: `${GROUP}/role`,
  schedule: `${GROUP}/schedule`,
} as const;

export const COMMANDS = ['retry', 'cancel', 'rollback', 'rebuild'] as const;
export type Command = (typeof COMMANDS)[number];

export function commandAnnotation(command: Command): string {
  return `${GROUP}/${command}`;
}

export function keyOf({ namespace, name }: Ref): string {
  return `${namespace}/${name}`;
}

/**
 * Names a release's Deployment and its record. The piece of the uid keeps it clear of the user's own objects
 * and of an earlier Function with the same name; the cut leaves room for suffixes within 63 characters.
 */
export function releaseName({ name, uid }: Pick<Metadata, 'name' | 'uid'>, release: number): string {
  return `${name.slice(0, 40).replace(/-+$/, '')}-${release}-${uid.slice(0, 6)}`;
}

export function buildJobName(owner: Pick<Metadata, 'name' | 'uid'>, release: number): string {
  return `${releaseName(owner, release)}-build`;
}

/** Names the ControllerRevision that keeps a release's build log, as `data.log`. */
export function buildLogName(owner: Pick<Metadata, 'name' | 'uid'>, release: number): string {
  return `${releaseName(owner, release)}-log`;
}

export function podSelector(owner: Pick<Metadata, 'name' | 'uid'>, release: number): Record<string, string> {
  return { [labels.function]: owner.name, [labels.workload]: releaseName(owner, release) };
}

export function selectorText(selector: Record<string, string>): string {
  return Object.entries(selector)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}

export function functionWorkflowId(cluster: string, ref: Ref): string {
  return `${cluster}/${keyOf(ref)}`;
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
