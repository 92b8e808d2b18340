import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { env, run, sandbox } from '../../support/sandbox.ts';
import { repositoryOf } from '../images.ts';
import { PROXY_ENV } from '../pods.ts';
import type { Bases } from '../projects/project.ts';
import type { Workspace } from '../workspace.ts';
import type { Peer } from './side.ts';

/** Takes Go out of the last layer of its image, so that ko compiles with the same one as the other sides. */
async function unpackGo(image: string, dir: string): Promise<string> {
  const { layers } = JSON.parse((await run(['crane', 'manifest', '--insecure', image])).stdout);
  const script = 'crane blob --insecure "$0" >go.tar && tar -xf go.tar && rm go.tar';
  await run(['sh', '-c', script, `${image.split('@')[0]}@${layers.at(-1).digest}`], { cwd: dir });
  return join(dir, 'usr/local/go');
}

/** Each call of the result gives a peer with no clone and empty caches, which it keeps from then on. */
export async function prepareKo(program: string, space: Workspace, bases: Bases, dir: string): Promise<() => Peer> {
  const goRoot = await unpackGo(bases.build, dir);
  return () => {
    const name = `ko-${randomUUID()}`;
    const [repository, home] = [repositoryOf(space, name), join(dir, name)];
    const cwd = join(home, 'source');
    const settings = {
      ...PROXY_ENV,
      PATH: `${goRoot}/bin:${env.PATH}`,
      SSL_CERT_FILE: sandbox.path('ca-bundle.crt'),
      GOROOT: goRoot,
      GOENV: 'off',
      GOTOOLCHAIN: 'local',
      GOFLAGS: '-buildvcs=false -ldflags=-s -modcacherw',
      GOCACHE: join(home, 'compiled'),
      GOMODCACHE: join(home, 'modules'),
      KOCACHE: join(home, 'ko'),
      KO_DOCKER_REPO: repository,
      KO_DEFAULTBASEIMAGE: bases.run,
    };
    return {
      name: 'ko',
      repository,
      async build({ url, commit, kind }) {
        if (kind === 'first') await run(['git', 'init', '--quiet', cwd]);
        await run(['git', 'fetch', '--quiet', '--depth=1', '--no-auto-gc', url, commit], { cwd });
        await run(['git', 'checkout', '--quiet', commit], { cwd });
        const flags = ['--bare', '--sbom=none', '--insecure-registry', `--tags=${commit}`];
        await run([program, 'build', ...flags, '.'], { cwd, env: settings });
      },
    };
  };
}
