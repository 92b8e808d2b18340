import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { extract } from 'tar-stream';
import { parseGitUrl, type Remote } from '../git/access.ts';
import type { Git } from '../git/git.ts';
import { terminal } from '../support/errors.ts';
import { inMiB, limits } from '../support/limits.ts';
import { joinPaths, missingFolder } from './snapshot.ts';
import { isSafePath, sourceTooLarge, type Source, type SourceFile, type Visitor } from './source.ts';

const PATHS_NAMED = 500;

/** One repository's share of the source: the function's own folder, or a submodule below it. */
interface Part {
  remote: Remote;
  commit: string;
  tree: string;
  prefix: string;
}

function folderOf(path = ''): string {
  return posix.normalize(`/${path}/`).slice(1);
}

export async function treeAt(git: Git, remote: Remote, commit: string, folder: string): Promise<string> {
  // The closing slash makes git accept a folder only.
  const tree = await git
    .open(remote)
    .recall(commit, ['rev-parse', '--verify', '--quiet', `${commit}:${folder}`])
    .catch((error: { exitCode?: number }) => {
      throw error.exitCode === 1 ? missingFolder(joinPaths(folder), `commit ${commit.slice(0, 7)}`) : (error as Error);
    });
  return tree.toString().trim();
}

/** Resolves a submodule's URL as git does. The credential follows only to the host that it was given for. */
export function submoduleRemote(parent: Remote, url: string): Remote {
  let resolved = url;
  if (/^\.\.?\//.test(url)) {
    const [, root = '', path = ''] = /^(\w+:\/\/[^/]+|[^:]+:)(.*)$/.exec(parent.url) ?? [];
    const joined = posix.join('/', path, url);
    resolved = root + (path.startsWith('/') || root.includes('//') ? joined : joined.slice(1));
  }
  const [from, to] = [parseGitUrl(parent.url), parseGitUrl(resolved)];
  const sameServer = from.protocol === to.protocol && from.host === to.host;
  return { url: resolved, secret: sameServer ? parent.secret : undefined };
}

async function submoduleUrl(git: Git, { remote, commit }: Part, path: string): Promise<string> {
  const listing = await git
    .open(remote)
    .read(['config', '--null', '--no-includes', '--list', '--blob', `${commit}:.gitmodules`], limits.manifestSize)
    .catch(() => '');
  const settings = new Map(
    listing
      .toString()
      .split('\0')
      .map((pair) => pair.split('\n', 2) as [string, string]),
  );
  const [key = ''] =
    settings.entries().find(([name, value]) => name.endsWith('.path') && folderOf(value) === `${path}/`) ?? [];
  const url = settings.get(key.replace(/path$/, 'url'));
  if (!url)
    throw terminal(
      'InvalidSource',
      `.gitmodules has no URL for the submodule "${path}"; add one, or remove the submodule`,
    );
  return url;
}

export interface TreeEntry extends SourceFile {
  type: string;
  path: string;
}

/** Runs `git ls-tree`. With `-t`, a few trees that name each other a billion times fill the buffer and are refused. */
export async function listTree(git: Git, remote: Remote, commit: string, args: string[]): Promise<TreeEntry[]> {
  const listing = await git
    .open(remote)
    .recall(commit, ['ls-tree', '-l', '-z', ...args])
    .catch((error: { isMaxBuffer?: boolean }) => {
      throw error.isMaxBuffer ? sourceTooLarge(`${limits.sourceFiles} files`) : (error as Error);
    });
  const lines = listing.toString().matchAll(/(\d+) (\w+) (\w+) +(\S+)\t([^\0]+)\0/g);
  return Array.from(lines, ([, mode, type = '', id = '', size, path = '']) => ({
    type,
    id,
    path,
    size: Number(size) || 0,
    isLink: mode === '120000',
    executable: mode === '100755',
  }));
}

export async function readBlob(
  git: Git,
  remote: Remote,
  commit: string,
  name: string,
  file: SourceFile,
): Promise<Buffer> {
  if (file.size > limits.lockFileSize)
    throw terminal('SourceTooLarge', `${name} is over the limit of ${inMiB(limits.lockFileSize)}; shorten it`);
  return git.open(remote).recall(commit, ['cat-file', 'blob', file.id], limits.lockFileSize);
}

export async function gitSource(git: Git, remote: Remote, commit: string, path: string | undefined): Promise<Source> {
  const files = new Map<string, SourceFile & { part: Part }>();
  const parts: Part[] = [];
  let size = 0;

  async function add(partRemote: Remote, partCommit: string, folder: string, prefix: string): Promise<Part> {
    const part = {
      remote: partRemote,
      commit: partCommit,
      prefix,
      tree: await treeAt(git, partRemote, partCommit, folder),
    };
    if (parts.push(part) > limits.submodules + 1) throw sourceTooLarge(`${limits.submodules} submodules`);
    for (const { type, path: name, ...file } of await listTree(git, partRemote, partCommit, ['-r', '-t', part.tree])) {
      if (type === 'tree') continue;
      // Git streams the files that are left out below too, so they count.
      if ((size += file.size) > limits.sourceSize) throw sourceTooLarge(inMiB(limits.sourceSize));
      if (file.isLink && file.size > limits.linkTarget)
        throw terminal('InvalidSource', `a link's target is over ${limits.linkTarget} bytes long; remove the link`);
      if (!isSafePath(name)) continue;
      if (type === 'commit') {
        const url = await submoduleUrl(git, part, folder + name);
        await add(submoduleRemote(partRemote, url), file.id, '', `${prefix}${name}/`);
        continue;
      }
      files.set(prefix + name, { ...file, part });
      if (files.size > limits.sourceFiles) throw sourceTooLarge(`${limits.sourceFiles} files`);
    }
    return part;
  }

  const { tree } = await add(remote, commit, folderOf(path), '');
  return {
    tree,
    files,
    async read(name) {
      const file = files.get(name);
      return file ? readBlob(git, file.part.remote, file.part.commit, name, file) : Buffer.alloc(0);
    },
    async walk(visit, wanted) {
      // Git matches each path against each file, and knows no name that was not UTF-8 by its decoded form.
      const named = wanted && wanted.length <= PATHS_NAMED && !wanted.join().includes('\ufffd') ? wanted : undefined;
      for (const part of parts) {
        const paths = named
          ?.filter((name) => files.get(name)?.part === part)
          .map((name) => name.slice(part.prefix.length));
        if (paths?.length === 0) continue;
        const repository = git.open(part.remote);
        await repository.fetch(part.commit);
        await repository.archive(part.tree, paths ?? [], (tar) => visitArchive(tar, part.prefix, visit));
      }
    },
  };
}

async function visitArchive(tar: Readable, prefix: string, visit: Visitor): Promise<void> {
  const entries = extract();
  tar.pipe(entries);
  for await (const entry of entries) {
    const { name, type, size = 0, mode = 0, linkname } = entry.header;
    if ((type === 'file' || type === 'symlink') && isSafePath(name)) {
      await visit({
        path: prefix + name,
        size,
        executable: (mode & 0o100) !== 0,
        linkTarget: linkname ?? undefined,
        content: entry,
      });
    }
    entry.resume();
  }
}
