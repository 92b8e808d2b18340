import { randomUUID } from 'node:crypto';
import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { caBundle } from '../../../src/sandbox/credentials.ts';
import { IMAGES } from '../../../src/sandbox/images/names.ts';
import { run, sandbox } from '../../support/sandbox.ts';
import { appendFolder, repositoryOf } from '../images.ts';
import { PROXY_ENV } from '../pods.ts';
import { INSTALLING, type Project } from '../projects/project.ts';
import type { Workspace } from '../workspace.ts';
import type { Buildkitd } from './buildkitd.ts';
import type { Peer } from './side.ts';

const BUILD = ['build', '--frontend=dockerfile.v0', '--progress=plain'];
const pushTo = (image: string) => `--output=type=image,name=${image},push=true`;

/** Funcflow does not take a file of the second name for its own. */
export const dockerfileName = ({ isDockerfile }: Project) => (isDockerfile ? 'Dockerfile' : 'buildkit.dockerfile');

/** With the digest, a build need not ask the registry what a tag means. */
export async function pinned(image: string): Promise<string> {
  return `${image}@${(await run(['crane', 'digest', '--insecure', image])).stdout}`;
}

export async function imageOfUv(space: Workspace, program: string, dir: string): Promise<string> {
  const [folder, image] = [join(dir, 'uv'), `${repositoryOf(space, 'uv')}:1`];
  await mkdir(folder);
  await copyFile(program, join(folder, 'uv'));
  await appendFolder(IMAGES.static, folder, image);
  return pinned(image);
}

/** Has the daemon pull and unpack images, and learn that the registry has their layers. */
async function pull({ buildctl }: Buildkitd, space: Workspace, images: string[], dir: string): Promise<void> {
  for (const image of images) {
    await writeFile(join(dir, 'Dockerfile'), `FROM ${image}\nWORKDIR /pulled\n`);
    await buildctl(
      ...BUILD,
      `--local=context=${dir}`,
      `--local=dockerfile=${dir}`,
      pushTo(repositoryOf(space, 'pulled')),
    );
  }
}

async function secretFlags(space: Workspace, project: Project, dir: string): Promise<string[]> {
  const secrets = Object.entries({ ca: caBundle(sandbox), ...(await project.secrets?.(space)) });
  for (const [id, content] of secrets) await writeFile(join(dir, id), content);
  return secrets.map(([id]) => `--secret=id=${id},src=${join(dir, id)}`);
}

/** Readies the daemon for a project. Each call of the result gives a peer that has only the base images. */
export async function prepareBuildkit(
  daemon: Buildkitd,
  space: Workspace,
  { project, dockerfile, dir }: { project: Project; dockerfile: string; dir: string },
): Promise<() => Peer> {
  await pull(daemon, space, [...new Set(dockerfile.match(/[^\s=]+@sha256:\w+/g))], dir);
  const secrets = await secretFlags(space, project, dir);

  return () => {
    const id = randomUUID();
    const repository = repositoryOf(space, `buildkit-${id}`);
    const variables = Object.entries({ ...PROXY_ENV, BUILDKIT_CACHE_MOUNT_NS: id });
    const flags = [...BUILD, ...secrets, ...variables.map(([name, value]) => `--opt=build-arg:${name}=${value}`)];
    return {
      name: 'BuildKit',
      repository,
      async build({ url, commit, kind }) {
        const log = await daemon.buildctl(
          ...flags,
          // Asked for in any other way, a commit comes with its whole history.
          `--opt=context=${url}?checksum=${commit}&fetch-by-commit=true`,
          `--opt=filename=${dockerfileName(project)}`,
          ...(kind === 'first' ? ['--no-cache'] : []),
          pushTo(`${repository}:${commit}`),
        );
        // A comparison is fair only if the layer cache hit or missed where it should.
        const installed = new RegExp(`^#\\d+ [\\d.]+ ${INSTALLING}$`, 'm').test(log);
        if (kind !== 'untimed' && dockerfile.includes(INSTALLING) && installed === (kind === 'source')) {
          throw new Error(`BuildKit's install step should have been a cache ${installed ? 'hit' : 'miss'}.\n${log}`);
        }
      },
    };
  };
}
