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

  /** Frees the work disk of copies that are not in use. `all` is for when the disk is full. */
  async evict(all = false): Promise<void> {
    for (const [key, repository] of this.#repositories) {
      const idle = repository.idleFor();
      const worn = repository.fetches > FETCHES_BEFORE_RENEWAL;
      if (idle <= (all || worn ? 0 : IDLE_MILLISECONDS)) continue;
      this.#repositories.delete(key);
      await rm(repository.dir, { recursive: true, force: true });
    }
  }
}
