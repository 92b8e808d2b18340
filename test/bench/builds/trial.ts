import type { Context } from '../group.ts';
import { DEPENDENCY_CHANGES, type Project } from '../projects/project.ts';
import type { Peer } from '../sides/side.ts';
import type { History } from './history.ts';

export const FUNCTION = 'function';
export const USUAL_RUNS = 5;

/** A project that Funcflow and the peers have each built once. */
export interface Trial extends Context {
  project: Project;
  history: History;
  peers: Peer[];
  /** For the peers' files. It goes with the group. */
  dir: string;
}

export interface ChangeRow {
  kind: 'source' | 'dependencies';
  /** The start of the row's name. */
  work: string;
  times: number;
}

export function changeRows({ project, history: { title }, runs }: Trial): ChangeRow[] {
  const times = runs(USUAL_RUNS);
  const rows: ChangeRow[] = [
    { kind: 'source', work: `${title}, source change`, times },
    { kind: 'dependencies', work: `${title}, dependency change`, times: Math.min(times, DEPENDENCY_CHANGES) },
  ];
  return project.isDockerfile ? rows.slice(0, 1) : rows;
}
