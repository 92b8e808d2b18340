import type { Context } from '../group.ts';
import type { Project } from '../projects/project.ts';
import { imageOfUv, pinned, prepareBuildkit } from './buildkit.ts';
import { prepareKo } from './ko.ts';
import type { Peer } from './side.ts';

export interface Peers {
  /** The project's Dockerfile, to be committed with it. */
  dockerfile: string;
  /** The peers whose programs were given, with nothing of the project in their caches. */
  fresh(): Peer[];
}

export async function preparePeers(context: Context, project: Project, dir: string): Promise<Peers> {
  const { space, options, buildkitd, note } = context;
  const bases = { build: await pinned(project.bases.build), run: await pinned(project.bases.run) };
  const uv = project.needsUv && options.uv ? await imageOfUv(space, options.uv, dir) : undefined;
  const dockerfile = project.dockerfile({ ...bases, uv });

  const makers: (() => Peer)[] = [];
  if (!buildkitd) note('BuildKit is left out, as `--buildkit` was not given.');
  else if (project.needsUv && !uv) note(`BuildKit is left out for ${project.title}, as \`--uv\` was not given.`);
  else makers.push(await prepareBuildkit(buildkitd, space, { project, dockerfile, dir }));
  if (project.suitsKo && options.ko) makers.push(await prepareKo(options.ko, space, bases, dir));
  else if (project.suitsKo) note('ko is left out, as `--ko` was not given.');
  return { dockerfile, fresh: () => makers.map((make) => make()) };
}
