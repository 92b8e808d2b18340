import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { extract } from 'tar-stream';
import { parseGitUrl, type Remote } from '../git/access.ts';
import type { Git } from '../git/git.ts';
import { terminal } from '../support/errors.ts';
import { inMiB, limits } from '../support/limits.ts';
import { isSafePath, type Source, type SourceFile, type Visitor } from './source.ts';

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

/** The hash of a folder at a commit, which is all that a build depends on in the repository. */
export async function treeAt(git: Git, remote: Remote, commit: string, path: string | undefined): Promise<string> {
  const repository = git.open(remote);
  await repository.fetch(commit);
  // The closing slash makes git accept a folder only.
  const tree = await repository
    .recall(['rev-parse', '--verify', '--quiet', `${commit}:${folderOf(path)}`])
    .catch((error: { exitCode?: number }) => {
      if (error.exitCode !== 1) throw error as Error;
      throw terminal(
        'PathNotFound',
        `commit ${commit.slice(0, 7)} has no folder "${path}"; set source.git.path to the function's folder`,
      );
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

function tooLarge(limit: string): Error {
  return terminal(
    'SourceTooLarge',
    `the source is over the limit of ${limit}; point source.git.path at a smaller folder`,
  );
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
    if (parts.push(part) > limits.submodules + 1) throw tooLarge(`${limits.submodules} submodules`);
    const listing = await git
      .open(partRemote)
      // With folders listed too, a few trees that name each other a billion times fill the buffer and are refused.
      .read(['ls-tree', '-r', '-t', '-l', '-z', part.tree])
      .catch((error: { isMaxBuffer?: boolean }) => {
        throw error.isMaxBuffer ? tooLarge(`${limits.sourceFiles} files`) : (error as Error);
      });
    for (const [, mode, id = '', bytes, name = ''] of listing
      .toString()
      .matchAll(/(\d+) \w+ (\w+) +(\S+)\t([^\0]+)\0/g)) {
      if (mode === '040000') continue;
      // Git streams the files that are left out below too, so they count.
      if (mode !== '160000' && (size += Number(bytes)) > limits.sourceSize) throw tooLarge(inMiB(limits.sourceSize));
      if (mode === '120000' && Number(bytes) > limits.linkTarget)
        throw terminal('InvalidSource', `a link's target is over ${limits.linkTarget} bytes long; remove the link`);
      if (!isSafePath(name)) continue;
      if (mode === '160000') {
        const url = await submoduleUrl(git, part, folder + name);
        await add(submoduleRemote(partRemote, url), id, '', `${prefix}${name}/`);
        continue;
      }
      files.set(prefix + name, { id, size: Number(bytes), isLink: mode === '120000', part });
      if (files.size > limits.sourceFiles) throw tooLarge(`${limits.sourceFiles} files`);
    }
    return part;
  }

  const { tree } = await add(remote, commit, folderOf(path), '');
  const reopen = async (part: Part): Promise<ReturnType<Git['open']>> => {
    const repository = git.open(part.remote);
    await repository.fetch(part.commit);
    return repository;
  };
  return {
    commit,
    tree,
    files,
    async read(name) {
      const file = files.get(name);
      if (!file) return Buffer.alloc(0);
      if (file.size > limits.lockFileSize)
        throw terminal('SourceTooLarge', `${name} is over the limit of ${inMiB(limits.lockFileSize)}; shorten it`);
      return (await reopen(file.part)).recall(['cat-file', 'blob', file.id], limits.lockFileSize);
    },
    async walk(visit) {
      for (const part of parts)
        await (await reopen(part)).archive(part.tree, (tar) => visitArchive(tar, part.prefix, visit));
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
