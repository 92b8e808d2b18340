import { existsSync, realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { fingerprint } from '../bootstrap/toolchain.js';
import type { Sandbox } from './instance.ts';
import { NODE_IP } from './network.ts';
import { run } from './tools.ts';

/** Where the SSH account finds the repositories. */
export const SSH_GIT_HOME = '/run/git';

/** `http` is open to all. `https` and `ssh` need credentials. */
export type GitAccess = 'http' | 'https' | 'ssh';

/** Mirrors a local repository's refs and HEAD to the git server, and returns its URL inside the cluster. */
export async function publish(sandbox: Sandbox, dir: string, access: GitAccess = 'http'): Promise<string> {
  sandbox.assertRunning();
  const source = existsSync(dir) ? realpathSync(dir) : dir;
  const local = run({ cwd: existsSync(dir) ? source : undefined, reject: false });
  if (!existsSync(dir) || (await local`git ls-remote ${source}`).failed) {
    throw new Error(`${dir} is not the top of a git repository. Run \`git init\` there, and commit.`);
  }
  const commit = await local`git rev-parse --verify HEAD`;
  if (commit.failed) throw new Error(`${dir} has no commit to publish.`);
  const branch = await local`git symbolic-ref HEAD`;

  const name = `${basename(source, '.git').replace(/[^\w]+/g, '-')}-${fingerprint(source)}.git`;
  const mirror = sandbox.path('git', access === 'http' ? 'public' : 'private', name);
  // The SSH account reads the mirror, whatever the caller's umask.
  if (!existsSync(mirror)) await run`git init --quiet --bare --template= --shared=0644 ${mirror}`;
  const git = ['--git-dir', mirror, '-c', 'gc.auto=0', '-c', 'maintenance.auto=false'];
  await run`git ${git} fetch --quiet --prune --update-shallow ${source} +refs/*:refs/* HEAD`;
  if (branch.failed) await run`git ${git} update-ref --no-deref HEAD ${commit.stdout}`;
  else await run`git ${git} symbolic-ref HEAD ${branch.stdout}`;

  return access === 'ssh' ? `ssh://git@${NODE_IP}${SSH_GIT_HOME}/private/${name}` : `${access}://${NODE_IP}/${name}`;
}
