import { isBuilder, workingSet } from '../builder.ts';
import { buildCommit } from '../funcflow.ts';
import { repeat } from '../group.ts';
import type { Target } from '../results.ts';
import { timePeer, type Peer } from '../sides/side.ts';
import type { Workspace } from '../workspace.ts';
import { FUNCFLOW, Race } from './race.ts';
import { changeRows, FUNCTION, type ChangeRow, type Trial } from './trial.ts';

/** Ends the builder, as its idle time would. */
async function dismissBuilder(space: Workspace): Promise<void> {
  await space.rest();
  for (const { metadata } of space.all('Job').filter(isBuilder)) await space.ns.delete('Job', metadata.name);
  await space.until(() => ![...space.all('Job'), ...space.all('Pod')].some(isBuilder));
  await space.settle();
}

async function race({ space, history }: Trial, { kind, times }: ChangeRow, peers: Peer[], ready: () => Promise<void>) {
  const timings = new Race();
  await repeat(times, async () => {
    const change = await history.commit(kind);
    await timings.run([
      [FUNCFLOW, () => ready().then(() => buildCommit(space, FUNCTION, change))],
      ...peers.map((peer) => [peer.name, () => space.rest().then(() => timePeer(peer, change))] as const),
    ]);
  });
  return timings;
}

/** Changes with a warm builder, its memory, and the same changes once it has gone. */
export async function changesToPushed(trial: Trial): Promise<void> {
  const { space, project, history, options, report } = trial;
  const peers = options.rows.includes('warm') ? trial.peers : [];
  const target: Target = project.isDockerfile ? { kind: 'within', value: 1.5 } : { kind: 'faster', value: 2 };
  const memory: number[] = [];
  async function restAndWeigh(): Promise<void> {
    await space.rest();
    const builder = space.all('Pod').find((pod) => isBuilder(pod) && pod.status.phase === 'Running');
    if (builder) memory.push(workingSet(builder));
  }

  // The idle rows are measured against these, so they need Funcflow's side of them.
  const warm = new Map<string, number[]>();
  for (const row of changeRows(trial)) {
    const timings = await race(trial, row, peers, restAndWeigh);
    warm.set(row.kind, timings.samples());
    report(timings.row(`${row.work}: to pushed`, peers, target));
  }
  if (memory.length > 0) report({ work: `${history.title}: idle builder's memory`, unit: 'MB', samples: memory });

  if (!options.rows.includes('idle') || project.isDockerfile) return;
  for (const row of changeRows(trial)) {
    const timings = await race(trial, row, [], () => dismissBuilder(space));
    report({
      ...timings.row(`${row.work}, builder gone: to pushed`, []),
      baseline: { name: 'warm', samples: warm.get(row.kind)! },
      target: { kind: 'above', value: 1200 },
    });
  }
}
