import type { Options } from './options.ts';
import type { Measurement } from './results.ts';
import type { Buildkitd } from './sides/buildkitd.ts';
import type { Workspace } from './workspace.ts';

export interface Context {
  space: Workspace;
  options: Options;
  buildkitd?: Buildkitd;
  /** A row's run count: `--runs`, or else the given default. */
  runs(usual: number): number;
  /** Rows that were reported stay, even if the group then fails. */
  report(measurement: Measurement): void;
  /** Says, below the table, what was left out. */
  note(text: string): void;
}

export type Group = (context: Context) => Promise<void>;

export async function repeat<T>(times: number, measure: (run: number) => Promise<T>): Promise<T[]> {
  const samples: T[] = [];
  for (let run = 0; run < times; run++) samples.push(await measure(run));
  return samples;
}

/** Milliseconds from the start of an action to its end. */
export async function timed(action: () => unknown): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}
