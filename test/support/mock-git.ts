import { spawn } from 'node:child_process';
import { createGunzip } from 'node:zlib';
import { execa, execaSync } from 'execa';
import type { Remote } from '../../lib/git/access.ts';
import { Git } from '../../lib/git/git.ts';
import { gitSource } from '../../lib/source/git-source.ts';
import { guardedNetwork, tempFolder } from './mocks.ts';

const MODES = { file: '100644 blob', link: '120000 blob', folder: '040000 tree', submodule: '160000 commit' };
export type TreeEntry = [kind: keyof typeof MODES, id: string, name: string];

/**
 * One repository, served at every URL, and the operator's git client. Trees are written directly, so that a test can
 * make ones that no checkout could hold.
 */
export async function mockGit({ password, redirectTo }: { password?: string; redirectTo?: string } = {}) {
  const dir = tempFolder();
  const env = { GIT_DIR: dir, GIT_CONFIG_GLOBAL: '/dev/null' };
  const run = (args: string[], input: string | Buffer = '') => execaSync('git', args, { env, input }).stdout;
  run(['init', '--bare', '--initial-branch=main', '--template=']);

  const { guardUrl, requests } = await guardedNetwork((url, request, response) => {
    if (redirectTo) return response.writeHead(302, { location: redirectTo + url.pathname + url.search }).end();
    if (password && request.headers.authorization !== `Basic ${btoa(`git:${password}`)}`)
      return response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    const listing = request.method === 'GET';
    const flags = ['--stateless-rpc', ...(listing ? ['--advertise-refs'] : [])];
    const server = spawn('git', ['upload-pack', ...flags, dir], { env: { ...process.env, GIT_PROTOCOL: 'version=2' } });
    response.setHeader('content-type', `application/x-git-upload-pack-${listing ? 'advertisement' : 'result'}`);
    (request.headers['content-encoding'] ? request.pipe(createGunzip()) : request).pipe(server.stdin);
    server.stdout.pipe(response);
  });
  const git = new Git({ workDir: tempFolder(), guardUrl });
  const remote: Remote = { url: 'http://git.test/team/app.git' };
  const tree = (entries: TreeEntry[]) =>
    run(['mktree'], entries.map(([kind, id, name]) => `${MODES[kind]} ${id}\t${name}\n`).join(''));

  function commit(entries: TreeEntry[]): string {
    const id = run(['-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit-tree', tree(entries)], 'Test');
    run(['update-ref', 'refs/heads/main', id]);
    return id;
  }

  return {
    git,
    remote,
    requests,
    tree,
    commit,
    blob: (content: string | Buffer) => run(['hash-object', '-w', '--stdin'], content),
    zeros: async (size: number) =>
      (await execa('sh', ['-c', `head -c ${size} /dev/zero | git hash-object -w --stdin`], { env })).stdout,
    sourceOf: (entries: TreeEntry[], path?: string) => gitSource(git, remote, commit(entries), path),
  };
}
