import { parseGitUrl } from '../../activities/clients/git-access.ts';
import type { Services } from '../../activities/services.ts';
import { keysOf } from '../../activities/status/keys.ts';
import { messageOf } from '../../activities/support/faults.ts';
import { hashOf } from '../../activities/support/hash.ts';
import { masking } from '../../activities/support/text.ts';
import { milliseconds } from '../../crds/duration.ts';
import type { FunctionResource } from '../../crds/function.ts';
import { keyOf } from '../../crds/names.ts';
import { MISSING_TREE } from '../../crds/observation.ts';
import type { GitSource } from '../../crds/source.ts';
import type { Metrics } from '../operator/metrics.ts';
import type { Workflows } from './workflows.ts';

/** The same for a repository's HTTPS and SSH addresses. */
export function repositoryIdentity(url: string): string | undefined {
  try {
    const { hostname, pathname } = parseGitUrl(url);
    return `${hostname}${pathname.replace(/(\.git)?\/*$/, '').replace(/^\/+/, '/')}`.toLowerCase();
  } catch {
    return undefined;
  }
}

/** Follows branches. It signals only when a commit changes a function's own folder. */
export class Poller {
  readonly #services: Services;
  readonly #workflows: Workflows;
  readonly #metrics: Metrics;
  /** The round of each Function's last poll, by uid. */
  #rounds = new Map<string, string>();
  readonly #polling = new Set<string>();
  readonly #failing = new Set<string>();

  constructor(services: Services, workflows: Workflows, metrics: Metrics) {
    this.#services = services;
    this.#workflows = workflows;
    this.#metrics = metrics;
  }

  /** Polls those that are due. Functions on one repository fall due together, and so share one `ls-remote`. */
  tick(): void {
    const rounds = new Map<string, string>();
    const due = this.#following().filter(({ metadata: { uid }, spec, status: { attempt } }) => {
      const { url = '', interval = '' } = spec.source?.git ?? {};
      const period = milliseconds(interval);
      if (period === 0 || !attempt || (!attempt.tree && !attempt.finishedAt)) return false;
      const offset = parseInt(hashOf(url).slice(0, 8), 16);
      // A release that ended without a tree is polled at once, so that the very next commit counts as new.
      const round = `${Math.floor((Date.now() + offset) / period)}/${attempt.tree ? '' : attempt.number}`;
      const last = this.#rounds.get(uid);
      const justCloned = !last && Date.now() - Date.parse(attempt.startedAt) < period && attempt.tree;
      rounds.set(uid, this.#polling.has(uid) ? (last ?? '') : round);
      return last !== round && !justCloned && !this.#polling.has(uid);
    });
    this.#rounds = rounds;
    void this.#poll(due);
  }

  /** For a push webhook. Returns how many Functions follow the repository. */
  pollNow(urls: string[]): number {
    const identities = new Set(urls.flatMap((url) => repositoryIdentity(url) ?? []));
    const matching = this.#following().filter(({ spec }) =>
      identities.has(repositoryIdentity(spec.source?.git?.url ?? '') ?? ''),
    );
    void this.#poll(matching);
    return matching.length;
  }

  #following(): FunctionResource[] {
    return this.#services.cluster.functions
      .all()
      .filter(({ metadata, spec }) => spec.source?.git && !spec.suspend && !metadata.deletionTimestamp);
  }

  async #poll(functions: FunctionResource[]): Promise<void> {
    const { sources } = this.#services;
    // Credentials first, so that all lookups then start in the same moment.
    const remotes = new Map<string, ReturnType<typeof sources.remote>>();
    const jobs = functions.map((fn) => {
      const git = fn.spec.source?.git as GitSource;
      const key = hashOf([fn.metadata.namespace, git.url, git.secretRef]);
      const remote = remotes.get(key) ?? sources.remote(fn.metadata.namespace, git);
      remotes.set(key, remote);
      this.#polling.add(fn.metadata.uid);
      return { fn, git, remote };
    });
    await Promise.allSettled(remotes.values());
    await Promise.all(
      jobs.map(({ fn, git, remote }) =>
        this.#follow(
          fn,
          remote.then((found) => sources.newestTree(found, git)),
        ),
      ),
    );
  }

  async #follow(fn: FunctionResource, newest: Promise<string>): Promise<void> {
    const { cluster, events } = this.#services;
    try {
      const tree = await newest;
      this.#metrics.polls.inc({ result: 'ok' });
      this.#failing.delete(keyOf(fn.metadata));
      const current = cluster.functions.get(fn.metadata);
      const known = current?.status.attempt?.tree ?? MISSING_TREE;
      const sameSource = current && keysOf(current.spec).source === keysOf(fn.spec).source;
      if (sameSource && tree !== known)
        await this.#workflows.signal(fn.metadata, 'pushed', tree).catch(() => this.#rounds.set(fn.metadata.uid, ''));
    } catch (error) {
      this.#metrics.polls.inc({ result: 'error' });
      if (this.#failing.has(keyOf(fn.metadata))) return;
      this.#failing.add(keyOf(fn.metadata));
      await events.record(fn, { type: 'Warning', reason: 'PollFailed', message: masking([])(messageOf(error)) });
    } finally {
      this.#polling.delete(fn.metadata.uid);
    }
  }
}
