import type { FunctionResource } from '../../crds/function.ts';
import type { Release, ReleaseSpec, ReleaseStatus } from '../../crds/release.ts';
import { GROUP } from '../kube/kinds.ts';
import type { Health } from '../serving/health.ts';

export const COMMANDS = ['retry', 'cancel', 'approve', 'rollback', 'rebuild', 'pin', 'unpin'] as const;
export type CommandName = (typeof COMMANDS)[number];

export function commandAnnotation(command: CommandName): string {
  return `${GROUP}/${command}`;
}

/** A signal or a new annotation value. Nothing about it has been checked. */
export interface Command {
  name: string;
  /** Tells it from any other, so that it acts once. */
  id: string;
  /** A signal's payload as JSON, or the value of the annotation `pin`. */
  argument?: string;
  /** Set when it was sent to one release's workflow. */
  release?: number;
}

/** What a poll of the repository found. */
export interface Head {
  commit: string;
  tree: string;
  /** What was being followed when the poll started. An answer to an outdated question may itself be outdated. */
  basis: string;
  traceparent?: string;
}

/** The images that a release's bases have moved to. */
export interface MovedBases {
  release: number;
  bases: string[];
}

/** Everything that a decision rests on. */
export interface Situation {
  fn: FunctionResource;
  /** Newest first. */
  releases: Release[];
  now: string;
  /** Fingerprints of the Secrets and ConfigMaps that the spec and the releases depend on. */
  inputs: Record<string, string>;
  /** By release number, for those that should have pods. */
  health: Record<number, Health | undefined>;
  head?: Head;
  moved?: MovedBases;
}

export type Action =
  | { type: 'create'; spec: ReleaseSpec; status: ReleaseStatus }
  | { type: 'update'; release: Release; change: Partial<ReleaseStatus> }
  | { type: 'delete'; release: Release };

/** True when a Secret or ConfigMap differs from the one that was recorded. */
export function inputsChanged(recorded: Record<string, string> | undefined, { inputs }: Situation): boolean {
  return Object.entries(recorded ?? {}).some(([name, fingerprint]) => (inputs[name] ?? fingerprint) !== fingerprint);
}

/** True when requests sent to the release would be answered, or it has no pods by choice. */
export function canServe(release: Release | undefined, { health }: Situation): boolean {
  const pods = release && health[release.spec.number];
  return pods !== undefined && (pods.readyReplicas > 0 || pods.wanted === 0);
}
