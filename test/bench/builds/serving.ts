import { podSpecOf, rollOut } from '../bare.ts';
import { releaseCommit, startServing } from '../funcflow.ts';
import { repeat } from '../group.ts';
import { serving } from '../observe.ts';
import { floor } from '../sides/floor.ts';
import { timePeer, type Change, type Peer } from '../sides/side.ts';
import { FUNCFLOW, Race } from './race.ts';
import { changeRows, FUNCTION, type Trial } from './trial.ts';

/** Changes until they answer. Each peer's image goes to a Deployment of its own by a rolling update. */
export async function changesToServing(trial: Trial): Promise<void> {
  const { space, project, history, peers, dir, report } = trial;
  // The peers may not have seen the newest dependencies. This untimed change gives every side those, and a pod.
  const opening = await history.commit('source');
  await startServing(space, FUNCTION, opening, project.path);
  const pod = podSpecOf(space, FUNCTION);
  const floors = project.serving?.hasFloor ? [floor(space, pod.containers[0].image, dir)] : [];
  const release = (peer: Peer, change: Change) =>
    timePeer(peer, change, async (image) => {
      await rollOut(space, peer.name.toLowerCase(), pod, image);
      await serving(space, peer.name.toLowerCase(), change.version);
    });
  await Promise.all([...peers, ...floors].map((peer) => release(peer, { ...opening, kind: 'untimed' })));

  for (const { kind, work, times } of changeRows(trial)) {
    const others = kind === 'source' ? [...peers, ...floors] : peers;
    const race = new Race();
    await repeat(times, async (run) => {
      const change = await history.commit(kind, true);
      const settled = () => space.settle(run / times);
      await race.run([
        [FUNCFLOW, () => settled().then(() => releaseCommit(space, FUNCTION, change))],
        ...others.map((peer) => [peer.name, () => settled().then(() => release(peer, change))] as const),
      ]);
    });
    report(race.row(`${work}: to serving`, peers, { kind: 'faster', value: 1.5 }));
    if (kind === 'source' && floors.length > 0) {
      report({ ...race.row(`${work}: to serving`, floors, { kind: 'within', value: 1.15 }), stages: undefined });
    }
  }
}
