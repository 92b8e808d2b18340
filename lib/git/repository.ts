import { appendFile, glob, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { execa, ExecaError } from 'execa';
import { LRUCache } from 'lru-cache';
import { Batcher } from '../support/batcher.ts';
import { isTerminal, terminal } from '../support/errors.ts';
import type { Lanes } from '../support/lanes.ts';
import { inMiB, limits } from '../support/limits.ts';
import { withScratch } from '../support/scratch.ts';
import { parseGitUrl, remoteEnvironment, type Remote } from './access.ts';
import { remoteFault } from './faults.ts';
import { ObjectReader } from './objects.ts';
import { readTree, type TreeEntry } from './trees.ts';

/** This ref tells the next fetch what the copy has, so that only the difference travels. */
const LAST_FETCHED = 'refs/fetched/last';

/** In a listing, the key of the ref that HEAD names. No ref has a space in its name. */
const DEFAULT_BRANCH = 'default branch';

export interface GitOptions {
  workDir: string;
  guardUrl: string;
  caFile?: string;
}

/** A bare, shallow copy of one remote. Nothing is ever checked out, so no link or hook in it can act. */
export class Repository {
  readonly remote: Remote;
  readonly dir: string;
  fetches = 0;
  /** What its packs take on the disk. */
  bytes = 0;
  readonly #options: GitOptions & { processes: Lanes };
  readonly #listings = new Batcher<Map<string, string>>();
  readonly #branches = new Batcher<string>();
  readonly #commits = new Set<string>();
  readonly #shortIds = new Map<string, string>();
  /** The last fetch that was over the limit, which every poll would otherwise download again. */
  #tooLarge?: { key: string; error: Error };
  readonly #objects: ObjectReader;
  /** By the object's id. The Functions of a monorepo ask for the same ones, often in the same moment. */
  readonly #blobs = new LRUCache<string, Buffer>({
    maxSize: 1024 * 1024,
    sizeCalculation: ({ length }) => length + 200,
  });
  readonly #trees = new LRUCache<string, Promise<TreeEntry[]>>({ max: 2000, ttl: 10 * 60_000, ttlAutopurge: true });
  #created = false;
  #lastFetch: Promise<unknown> = Promise.resolve();
  #busy = 0;
  #lastUsed = Date.now();

  constructor(remote: Remote, dir: string, options: GitOptions & { processes: Lanes }) {
    this.remote = remote;
    this.dir = dir;
    this.#options = options;
    this.#objects = new ObjectReader(this.#environment);
  }

  idleFor(): number {
    return this.#busy > 0 ? 0 : Date.now() - this.#lastUsed;
  }

  /** The commit that a revision names now. A branch wins over a tag, and both over a short commit id. */
  async resolve(revision: string | undefined): Promise<string> {
    if (revision && /^[\da-f]{40}$/i.test(revision)) return revision.toLowerCase();
    const refs = await this.#listings.run('', () => this.#listRefs());
    const names = revision
      ? [`refs/heads/${revision}`, `refs/tags/${revision}^{}`, `refs/tags/${revision}`, `${revision}^{}`, revision]
      : ['HEAD'];
    const commit = names.map((name) => refs.get(name)).find(Boolean) ?? (await this.#commitById(revision ?? ''));
    if (commit) return commit;
    const what = revision ? `no branch, tag or commit "${revision}"` : 'no default branch';
    throw terminal(
      'RevisionNotFound',
      `${this.remote.url} has ${what}; set source.git.revision to one that it has, or push it`,
    );
  }

  /** The remote's branches, and which of them is its default. */
  async branches(): Promise<{ all: string[]; head?: string }> {
    const refs = await this.#listings.run('', () => this.#listRefs());
    const nameOf = (ref: string | undefined): string | undefined => /^refs\/heads\/(.+)$/.exec(ref ?? '')?.[1];
    return { all: [...refs.keys()].flatMap((ref) => nameOf(ref) ?? []), head: nameOf(refs.get(DEFAULT_BRANCH)) };
  }

  /** Fetches a branch that is known to have moved, and returns its commit. That saves asking for it first. */
  fetchBranch(name: string | undefined): Promise<string> {
    return this.#branches.run(name ?? '', () =>
      this.#inTurn(async () => {
        await this.#fetch(['--depth=1'], [`+${name ? `refs/heads/${name}` : 'HEAD'}:${LAST_FETCHED}`]);
        const commit = (await readFile(join(this.dir, LAST_FETCHED), 'utf8')).trim();
        this.#commits.add(commit);
        return commit;
      }),
    );
  }

  async #listRefs(): Promise<Map<string, string>> {
    const listing = await this.#callRemote(['ls-remote', '--symref', '--', this.remote.url], 60_000);
    const lines = listing.replace(/^ref: (.+)\tHEAD$/m, `$1\t${DEFAULT_BRANCH}`).split('\n');
    return new Map(lines.map((line) => line.split('\t').reverse() as [string, string]));
  }

  async #commitById(revision: string): Promise<string | undefined> {
    const id = revision.toLowerCase();
    if (!/^[\da-f]{4,39}$/.test(id)) return undefined;
    if (!this.#shortIds.has(id)) {
      // No server expands a short id, so this needs the whole history.
      await this.#inTurn(() => this.#fetchHistory());
      const found = await this.read(['rev-parse', '--verify', '--quiet', `${id}^{commit}`]).catch(() => undefined);
      if (found) this.#shortIds.set(id, found.toString().trim());
    }
    return this.#shortIds.get(id);
  }

  fetch(commit: string): Promise<void> {
    if (this.#commits.has(commit)) return Promise.resolve();
    return this.#inTurn(async () => {
      if (this.#commits.has(commit)) return;
      await this.#fetch(['--depth=1'], [`+${commit}:${LAST_FETCHED}`]).catch(async (error: unknown) => {
        // Some servers hand out a commit only by way of a branch or tag, or only with its history.
        const needsHistory = isTerminal(error) ? error.type === 'RevisionNotFound' : /shallow/.test(String(error));
        if (!needsHistory) throw error;
        await this.#fetchHistory();
        await this.read(['cat-file', '-e', commit]).catch(() => Promise.reject(error as Error));
      });
      this.#commits.add(commit);
    });
  }

  #fetchHistory(): Promise<void> {
    return this.#fetch(this.#commits.size > 0 ? ['--depth=2147483647'] : [], [
      '+refs/heads/*:refs/heads/*',
      '+refs/tags/*:refs/tags/*',
    ]);
  }

  async #fetch(flags: string[], refspecs: string[]): Promise<void> {
    if (!this.#created) {
      await this.read(['init', '--bare', '--quiet', '--template=']);
      // An image holds the whole tree as committed, whatever the project says about release archives.
      await mkdir(join(this.dir, 'info'), { recursive: true });
      await writeFile(join(this.dir, 'info/attributes'), '* -export-ignore -export-subst\n');
      // Git would otherwise hold each file of up to 512 MiB in memory, whole.
      await appendFile(join(this.dir, 'config'), '[core]\nbigFileThreshold = 8m\n');
      this.#created = true;
    }
    const args = ['fetch', '--quiet', '--no-tags', ...flags, '--', this.remote.url, ...refspecs];
    const key = args.join(' ');
    if (this.#tooLarge?.key === key) throw this.#tooLarge.error;
    this.fetches++;
    // Its start then overlaps with the wait for the server.
    setTimeout(() => this.#objects.start(), 10);
    await this.#callRemote(args, 15 * 60_000).catch(async (error: unknown) => {
      if (isTerminal(error) && error.type === 'SourceTooLarge') this.#tooLarge = { key, error };
      for await (const part of glob('objects/pack/tmp_*', { cwd: this.dir })) await rm(join(this.dir, part));
      throw error;
    });
    void this.#measure().catch(() => undefined);
  }

  async #measure(): Promise<void> {
    const packs = join(this.dir, 'objects/pack');
    const files = await Promise.all((await readdir(packs)).map((name) => stat(join(packs, name))));
    this.bytes = files.reduce((sum, { size }) => sum + size, 0);
  }

  /** Git allows one shallow fetch at a time. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#lastFetch.then(work);
    this.#lastFetch = result.catch(() => undefined);
    return result;
  }

  #callRemote(args: string[], timeout: number): Promise<string> {
    const call = async (scratch: string): Promise<string> => {
      const env = { ...this.#environment, ...(await remoteEnvironment(this.remote, scratch, this.#options)) };
      // Killed by the signal, git would not say that the size was the cause.
      const limited = ['--ignore-signal=XFSZ', 'prlimit', `--fsize=${limits.repositorySize}`, 'git', ...args];
      const options = { env, extendEnv: false, timeout, stdin: 'ignore' } as const;
      const { host } = parseGitUrl(this.remote.url);
      return (await this.#options.processes.run(host, () => execa('env', limited, options))).stdout;
    };
    return this.#using(withScratch(this.#options.workDir, call)).catch((error: unknown) => {
      if (!(error instanceof ExecaError)) throw error;
      const stderr = String(error.stderr) || error.shortMessage;
      if (!stderr.includes('File too large')) throw remoteFault(this.remote, stderr);
      const limit = inMiB(limits.repositorySize);
      throw terminal(
        'SourceTooLarge',
        `${this.remote.url} is over the limit of ${limit}; move the function to a smaller repository`,
      );
    });
  }

  /** Runs a local git command. */
  async read(args: string[], maxBuffer = 64 * 1024 * 1024): Promise<Buffer> {
    const options = {
      env: this.#environment,
      extendEnv: false,
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer,
      stdin: 'ignore',
    } as const;
    return Buffer.from((await this.#using(execa('git', args, options))).stdout);
  }

  /** The id of a commit's top folder. */
  async rootOf(commit: string): Promise<string> {
    await this.fetch(commit);
    return (await this.#using(this.#objects.info(`${commit}^{tree}`))).id;
  }

  async blob(commit: string, id: string): Promise<Buffer> {
    const bytes: Buffer =
      this.#blobs.get(id) ?? (await this.fetch(commit).then(() => this.#using(this.#objects.contents(id))));
    this.#blobs.set(id, bytes);
    return bytes;
  }

  /** What is directly in a folder. It is asked for by id, so a folder that a commit leaves alone is not read again. */
  tree(commit: string, id: string): Promise<TreeEntry[]> {
    const entries = this.#trees.get(id) ?? this.fetch(commit).then(() => this.#using(readTree(this.#objects, id)));
    this.#trees.set(id, entries);
    entries.catch(() => this.#trees.delete(id));
    return entries;
  }

  /** Hands a tree, or some paths in it, to the reader as a tar stream. */
  async archive(tree: string, paths: string[], reader: (tar: Readable) => Promise<void>): Promise<void> {
    const git = execa('git', ['--literal-pathspecs', 'archive', tree, '--', ...paths], {
      env: this.#environment,
      extendEnv: false,
      buffer: { stdout: false },
      stdin: 'ignore',
    });
    await this.#using(Promise.all([reader(git.stdout), git]).finally(() => git.kill()));
  }

  get #environment(): Record<string, string | undefined> {
    return {
      PATH: process.env.PATH,
      GIT_DIR: this.dir,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_TERMINAL_PROMPT: '0',
      LC_ALL: 'C',
    };
  }

  async #using<T>(work: Promise<T>): Promise<T> {
    this.#busy++;
    try {
      return await work;
    } finally {
      this.#busy--;
      this.#lastUsed = Date.now();
    }
  }
}
