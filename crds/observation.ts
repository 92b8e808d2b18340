import type { Command } from './names.ts';
import type { FunctionStatus, Keys, Release } from './status.ts';

export interface Problem {
  reason: string;
  message: string;
}

export interface Health {
  /** How many ready pods the spec calls for at the least. */
  wanted: number;
  replicas: number;
  readyReplicas: number;
  /** Why pods are missing or not ready. */
  problem?: Problem;
  /** Why another dependent, such as the route, is not ready. */
  waiting?: Problem;
}

/**
 * What a workflow knows of a Function and its surroundings. It holds hashes in place of the spec and of Secrets,
 * so that nothing a user wrote enters Temporal's history.
 */
export interface Observation {
  uid: string;
  generation: number;
  deleting: boolean;
  suspended: boolean;
  prebuilt: boolean;
  deploys: boolean;
  verifies: boolean;
  /** True when the spec asks for a Deployment with no pods. */
  idle: boolean;
  keys: Keys;
  schedules: { key: string; names: string[] };
  annotations: Partial<Record<Command, string>>;
  /** Fingerprints of the Secrets and ConfigMaps that the spec names. */
  named: Record<string, string>;
  /** Fingerprints of those that the newest release's pods use, which func.yaml adds to. */
  used: Record<string, string>;
  /** The releases whose records exist. */
  records: number[];
  /** By release number, for the serving and the newest release. */
  health: Record<number, Health>;
  externalUrl?: string;
  /** True when a dependent is missing, edited or left over. */
  drifted: boolean;
}

/** The tree of a revision or path that the repository no longer has. */
export const MISSING_TREE = 'missing';

export function findRelease(status: FunctionStatus, number: number | undefined): Release | undefined {
  return status.releases?.find((release) => release.number === number);
}

export function servingRelease(status: FunctionStatus): Release | undefined {
  return findRelease(status, status.serving);
}

/** The release that is going forward: started, and neither ended nor being undone. */
export function runningRelease({ attempt }: FunctionStatus): Release | undefined {
  return attempt && !attempt.outcome ? attempt : undefined;
}

/** True once a release that deploys has come to its last step, in which the Service moves to it. */
export function reachedTraffic(release: Release | undefined): boolean {
  return release?.stage !== undefined && release.stage === release.plan.at(-1);
}

export function highestReleaseNumber({ attempt, releases = [] }: FunctionStatus): number {
  return Math.max(attempt?.number ?? 0, ...releases.map((release) => release.number));
}

/** The part of an observation that a status answers for. The watcher signals when its hash is not the status's. */
export function whatMatters(seen: Observation, status: FunctionStatus): unknown {
  const { uid, generation, deleting, annotations, named, used } = seen;
  const { serving } = status;
  return {
    uid,
    generation,
    deleting,
    annotations,
    inputs: { ...named, ...used },
    serving: serving && [seen.records.includes(serving), seen.health[serving]],
    candidate: seen.health[runningRelease(status)?.number ?? 0]?.problem,
  };
}
