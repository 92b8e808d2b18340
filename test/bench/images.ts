import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { IMAGES } from '../../src/sandbox/images/names.ts';
import { REGISTRY } from '../../src/sandbox/network.ts';
import { run, sandbox } from '../support/sandbox.ts';
import type { Workspace } from './workspace.ts';

export interface Prebuilt {
  image: string;
  /** What it answers. */
  version: string;
}

/** New in every workspace, so that no cache outlives a group. */
export function repositoryOf({ ns }: Workspace, name: string): string {
  return `${REGISTRY}/${ns.name}/${name}`;
}

export async function withFolder<T>(use: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(sandbox.path('bench-'));
  try {
    return await use(dir);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

/** Pushes a base with a folder added as /app. The layer is written beside the folder. */
export async function appendFolder(base: string, folder: string, image: string, flags: string[] = []): Promise<void> {
  const layer = `${folder}.tar`;
  await run(['tar', '-cf', layer, '--exclude=.git', '--mode=a+rX', '--transform=s,^\\.,app,', '-C', folder, '.']);
  await run(['crane', 'mutate', '--insecure', base, `--append=${layer}`, `--tag=${image}`, ...flags]);
}

/** A small Node server whose last layer no node has seen. */
export function prebuild(space: Workspace): Promise<Prebuilt> {
  const version = randomUUID();
  const image = `${repositoryOf(space, 'prebuilt')}:${version}`;
  const server = `require('node:http').createServer((_, response) => response.end('${version}')).listen(8080);
process.on('SIGTERM', () => process.exit());`;
  return withFolder(async (dir) => {
    await mkdir(join(dir, 'app'));
    await writeFile(join(dir, 'app/server.js'), server);
    await appendFolder(IMAGES.node, join(dir, 'app'), image, ['--entrypoint=node,/app/server.js']);
    return { image, version };
  });
}
