import { join } from 'node:path';
import { run } from '../../support/sandbox.ts';
import { appendFolder, repositoryOf } from '../images.ts';
import type { Workspace } from '../workspace.ts';
import type { Peer } from './side.ts';

/** The least that any tool could do: no pod and no build, only a clone and one layer on an image that has the rest. */
export function floor(space: Workspace, base: string, dir: string): Peer {
  const repository = repositoryOf(space, 'floor');
  return {
    name: 'floor',
    repository,
    async build({ url, commit }) {
      const source = join(dir, commit);
      await run(['git', 'clone', '--quiet', '--depth=1', url, source]);
      await appendFolder(base, source, `${repository}:${commit}`);
    },
  };
}
