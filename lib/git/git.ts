import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hashOf } from '../support/hash.ts';
import { Lanes } from '../support/lanes.ts';
import type { Remote } from './access.ts';
import { Repository, type GitOptions } from './repository.ts';

const IDLE_MILLISECONDS = 30 * 60_000;
/** Each shallow fetch leaves a pack behind, so a busy repository starts afresh now and then. */
const FETCHES_BEFORE_RENEWAL = 200;

/**
 * The local copies of remotes. They are a cache: any worker fetches a commit that it lacks. A copy is keyed by
 * URL and credential, so it is shared only among those who could each have fetched all of it themselves.
 */
export class Git {
  readonly #options: GitOptions;
  readonly #repositories = new Map<string, Repository>();
  readonly #processes = new Lanes(16);
  #made = 0;

  constructor(options: GitOptions) {
    this.#options = options;
  }

  open(remote: Remote): Repository {
    const key = hashOf(remote);
    let repository = this.#repositories.get(key);
    if (!repository) {
      repository = new Repository(remote, join(this.#options.workDir, `git-${++this.#made}`), {
        ...this.#options,
        processes: this.#processes,
      });
      this.#repositories.set(key, repository);
    }
    return repository;
  }

  /** Frees the work disk of old copies. Past `mostBytes` it takes any that is not in use, the longest idle first. */
  async evict(mostBytes: number): Promise<void> {
    const copies = [...this.#repositories].sort(([, a], [, b]) => b.idleFor() - a.idleFor());
    let bytes = copies.reduce((sum, [, repository]) => sum + repository.bytes, 0);
    for (const [key, repository] of copies) {
      const isWorn = repository.fetches > FETCHES_BEFORE_RENEWAL;
      if (repository.idleFor() <= (bytes >= mostBytes || isWorn ? 0 : IDLE_MILLISECONDS)) continue;
      if (this.#repositories.get(key) === repository) this.#repositories.delete(key);
      bytes -= repository.bytes;
      await rm(repository.dir, { recursive: true, force: true });
    }
  }
}
