import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { extract } from 'tar-stream';
import { parseGitUrl, type Remote } from '../git/access.ts';
import type { Git } from '../git/git.ts';
import type { TreeEntry } from '../git/trees.ts';
import { terminal } from '../support/errors.ts';
import { inMiB, limits } from '../support/limits.ts';
import { joinPaths, missingFolder } from './snapshot.ts';
import { isSafePath, sourceTooLarge, type Source, type SourceFile, type Visitor } from './source.ts';

const PATHS_NAMED = 500;
/** Files of up to this size in all are read one by one, which needs no further process. */
const FEW_BYTES = 2 * 1024 * 1024;
/** What a listing may take, and what each entry is counted as beside its path. */
const [LISTING_BYTES, ENTRY_BYTES] = [64 * 1024 * 1024, 100];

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

/** The id of a folder. */
async function treeAt(git: Git, remote: Remote, commit: string, folder: string): Promise<string> {
  const repository = git.open(remote);
  let id: string | undefined = await repository.rootOf(commit);
  for (const name of folder.split('/').filter(Boolean)) {
    id = (await repository.tree(commit, id)).find(({ path, type }) => path === name && type === 'tree')?.id;
    if (!id) throw missingFolder(joinPaths(folder), `commit ${commit.slice(0, 7)}`);
  }
  return id;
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

/** All below a tree but its folders, in git's order. A few trees that name each other a billion times are refused. */
export async function listTree(git: Git, remote: Remote, commit: string, tree: string): Promise<TreeEntry[]> {
  const repository = git.open(remote);
  const found: TreeEntry[] = [];
  let room = LISTING_BYTES;
  async function add(id: string, prefix: string): Promise<void> {
    for (const entry of await repository.tree(commit, id)) {
      const path = prefix + entry.path;
      if ((room -= path.length + ENTRY_BYTES) < 0) throw sourceTooLarge(`${limits.sourceFiles} files`);
      if (entry.type === 'tree') await add(entry.id, `${path}/`);
      else found.push({ ...entry, path });
    }
  }
  await add(tree, '');
  return found;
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
  return git.open(remote).blob(commit, file.id);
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
    for (const { type, path: name, ...file } of await listTree(git, partRemote, partCommit, part.tree)) {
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
  // Only `git archive` applies these.
  const hasAttributes = files.keys().some((name) => posix.basename(name) === '.gitattributes');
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
        const few = paths && !hasAttributes && fewFiles(files, part.prefix, paths);
        if (few) {
          for (const [name, { id, size, isLink, executable }] of few) {
            const content = await repository.blob(part.commit, id);
            await visit({ path: name, size, executable, linkTarget: isLink ? content.toString() : undefined, content });
          }
          continue;
        }
        await repository.fetch(part.commit);
        await repository.archive(part.tree, paths ?? [], (tar) => visitArchive(tar, part.prefix, visit));
      }
    },
  };
}

function fewFiles(files: Map<string, SourceFile>, prefix: string, paths: string[]): [string, SourceFile][] | undefined {
  const wanted = new Set(paths.map((path) => prefix + path));
  const chosen = [...files].filter(([name]) => wanted.has(name));
  return chosen.reduce((sum, [, { size }]) => sum + size, 0) <= FEW_BYTES ? chosen : undefined;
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
