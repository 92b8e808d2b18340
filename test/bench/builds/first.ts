import { buildCommit } from '../funcflow.ts';
import type { Peers } from '../sides/peers.ts';
import { timePeer, type Peer } from '../sides/side.ts';
import { withWorkspace, type Workspace } from '../workspace.ts';
import { FUNCFLOW, Race } from './race.ts';
import { FUNCTION, USUAL_RUNS, type Trial } from './trial.ts';

/** Builds from nothing. The last Function stays in the group's namespace, and its run's peers are returned. */
export async function firstBuilds(trial: Omit<Trial, 'peers'>, { fresh }: Peers): Promise<Peer[]> {
  const { space, project, history, options, runs, report } = trial;
  const isReported = options.rows.includes('first') && !project.isDockerfile;
  const isCompared = options.rows.some((row) => row !== 'idle');
  const race = new Race();
  let peers: Peer[] = [];

  for (let left = isReported ? (options.firstRuns ?? runs(USUAL_RUNS)) : 1; left > 0; left--) {
    const change = await history.commit('first');
    const build = (where: Workspace) => where.rest().then(() => buildCommit(where, FUNCTION, change, project.path));
    peers = isCompared ? fresh() : [];
    await race.run([
      // Funcflow's caches belong to the namespace, so a build in a new one is a first build.
      [FUNCFLOW, () => (left > 1 ? withWorkspace(build) : build(space))],
      ...peers.map((peer) => [peer.name, () => space.rest().then(() => timePeer(peer, change))] as const),
    ]);
  }
  if (isReported) report(race.row(`${history.title}, first build: to pushed`, peers, { kind: 'faster', value: 1 }));
  return peers;
}
