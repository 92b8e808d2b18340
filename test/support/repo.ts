import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packagePath } from '../../src/bootstrap/package.ts';
import { publish, type GitAccess } from '../../src/sandbox/publish.ts';
import { run, sandbox } from './sandbox.ts';

/** Paths and their content. `null` deletes. */
export type Files = Record<string, string | Buffer | null | { symlink: string } | { executable: string }>;

export interface RepoOptions {
  /** `http` is public. `https` and `ssh` need the sandbox's credentials. */
  access?: GitAccess;
  /** A folder to start from, relative to the checkout, such as `examples/node`. */
  from?: string;
}

const IDENTITY = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];

/** A repository on branch `main`. Every method but `git` and `write` also publishes it. */
export class Repo {
  readonly dir: string;
  readonly #access: GitAccess;
  url = '';
  /** The commit that was checked out at the last publish. */
  head = '';

  private constructor(dir: string, access: GitAccess) {
    this.dir = dir;
    this.#access = access;
  }

  static async create(files: Files = {}, { access = 'http', from }: RepoOptions = {}): Promise<Repo> {
    // Inside the sandbox's folder, so that it goes when the sandbox does.
    mkdirSync(sandbox.path('repos'), { recursive: true });
    const repo = new Repo(mkdtempSync(sandbox.path('repos', 'repo-')), access);
    if (from) cpSync(packagePath(from), repo.dir, { recursive: true });
    await repo.git('init', '--initial-branch=main', '--template=');
    await repo.commit(files);
    return repo;
  }

  async git(...args: string[]): Promise<string> {
    return (await run(['git', ...IDENTITY, ...args], { cwd: this.dir, env: { GIT_CONFIG_GLOBAL: '/dev/null' } }))
      .stdout;
  }

  write(files: Files): void {
    for (const [name, content] of Object.entries(files)) {
      const path = join(this.dir, name);
      rmSync(path, { recursive: true, force: true });
      if (content === null) continue;
      mkdirSync(dirname(path), { recursive: true });
      if (typeof content === 'string' || Buffer.isBuffer(content)) writeFileSync(path, content);
      else if ('symlink' in content) symlinkSync(content.symlink, path);
      else writeFileSync(path, content.executable, { mode: 0o755 });
    }
  }

  /** Commits changes and returns the commit. */
  commit(files: Files = {}, message = 'Change'): Promise<string> {
    return this.#commit(files, '--message', message);
  }

  /** Replaces the last commit. */
  forcePush(files: Files = {}): Promise<string> {
    return this.#commit(files, '--amend', '--message', `Replace ${this.head}`);
  }

  async tag(name: string, { annotated = false } = {}): Promise<void> {
    await this.git('tag', '--force', ...(annotated ? ['--message', name] : []), name);
    await this.publish();
  }

  /** Commits on another branch, made here if it is new, then returns to this one. Returns the commit. */
  async branch(name: string, files: Files = {}): Promise<string> {
    await this.git('switch', ...((await this.git('branch', '--list', name)) ? [] : ['--create']), name);
    await this.#record(files, '--message', `Change ${name}`);
    await this.git('switch', '-');
    await this.publish();
    return this.git('rev-parse', `refs/heads/${name}`);
  }

  async publish(): Promise<string> {
    this.url = await publish(sandbox, this.dir, this.#access);
    this.head = await this.git('rev-parse', 'HEAD');
    return this.url;
  }

  async #record(files: Files, ...flags: string[]): Promise<void> {
    this.write(files);
    await this.git('add', '--all');
    await this.git('commit', '--allow-empty', ...flags);
  }

  async #commit(files: Files, ...flags: string[]): Promise<string> {
    await this.#record(files, ...flags);
    await this.publish();
    return this.head;
  }
}
