import { firstBuilds } from '../builds/first.ts';
import { History } from '../builds/history.ts';
import { changesToPushed } from '../builds/pushed.ts';
import { changesToServing } from '../builds/serving.ts';
import type { Group } from '../group.ts';
import { withFolder } from '../images.ts';
import { pullImages } from '../pods.ts';
import type { Project } from '../projects/project.ts';
import { dockerfileName } from '../sides/buildkit.ts';
import { preparePeers } from '../sides/peers.ts';

/** A project's rows. They share one Function and one history, so that no build is made only to warm a cache. */
export function builds(project: Project): Group {
  return (context) =>
    withFolder(async (dir) => {
      const { space, options } = context;
      const { rows } = options;
      await pullImages(space, Object.values(project.bases));
      const peers = await preparePeers(context, project, dir);
      const history = await History.create(space, project, { [dockerfileName(project)]: peers.dockerfile });

      const unbuilt = { ...context, project, history, dir };
      const trial = { ...unbuilt, peers: await firstBuilds(unbuilt, peers) };
      if (rows.includes('warm') || rows.includes('idle')) await changesToPushed(trial);
      if (rows.includes('serving') && project.serving) await changesToServing(trial);
    });
}
