import { setTimeout as sleep } from 'node:timers/promises';
import type { Services } from '../../activities/services.ts';
import type { FunctionResource } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import type { GitSource } from '../../crds/source.ts';
import { parseGitUrl, type Remote } from '../../lib/git/access.ts';
import { annotations } from '../../lib/kube/names.ts';
import { findCondition } from '../../lib/kube/objects.ts';
import { pollBasis, specHasChanged } from '../../lib/release/changes.ts';
import { answeredTree, isHeld, latestRelease } from '../../lib/release/history.ts';
import type { News } from '../../lib/release/reconciler.ts';
import { releasesOf } from '../../lib/release/serving-state.ts';
import type { Head } from '../../lib/release/situation.ts';
import { milliseconds } from '../../lib/support/duration.ts';
import { isTerminal, problemOf } from '../../lib/support/errors.ts';
import { hashOf } from '../../lib/support/hash.ts';
import { masking } from '../../lib/support/text.ts';
import type { Push } from './webhook.ts';

/** A server's short outage is not worth a condition. A refused credential is, at once. */
const FAILURES_TO_REPORT = 3;
/** How often a Function is polled, whatever its interval, while a hold waits to learn which commit it is on. */
const UNKNOWN_TREE_MILLISECONDS = 5000;

const HEAD_START_MILLISECONDS = 100;

/** The same for a repository's HTTPS and SSH addresses. */
export function repositoryIdentity(url: string): string | undefined {
  try {
    const { hostname, pathname } = parseGitUrl(url);
    return `${hostname}${pathname.replace(/(\.git)?\/*$/, '').replace(/^\/+/, '/')}`.toLowerCase();
  } catch {
    return undefined;
  }
}

interface PollState {
  /** The round in which it was last polled. */
  round?: string;
  polling: number;
  /** The last new tree that was found, until a release has answered it or something else. */
  told?: { tree: string; basis?: string };
  failures: number;
  /** The last value of the annotation that asks for a poll. */
  asked?: string;
}

/** Follows branches, and tells the reconciler when a commit changes what a function is built from. */
export class Poller {
  readonly #services: Services;
  readonly #tell: (ref: Ref, news: News) => void;
  /** By the Function's uid. */
  #states = new Map<string, PollState>();

  constructor(services: Services, tell: (ref: Ref, news: News) => void) {
    this.#services = services;
    this.#tell = tell;
  }

  /** Polls those that are due. Functions on one repository fall due together, and so share one `ls-remote`. */
  tick(): void {
    const following = this.#following();
    this.#states = new Map(following.map((fn) => [fn.metadata.uid, this.#stateOf(fn)]));
    void this.#poll(following.filter((fn) => this.#isDue(fn)));
  }

  /** For a push webhook. Returns the Functions that follow the repository. */
  pollNow({ urls, ref, defaultBranch }: Push): FunctionResource[] {
    const identities = new Set(urls.flatMap((url) => repositoryIdentity(url) ?? []));
    const matching = this.#following().filter(({ spec }) =>
      identities.has(repositoryIdentity(spec.source?.git?.url ?? '') ?? ''),
    );
    const isFollowed = ({ revision = defaultBranch }: GitSource): boolean => ref === `refs/heads/${revision}`;
    if (matching.length > 0) this.#services.projects.prepare();
    const span = this.#services.tracing.begin('webhook');
    void this.#poll(matching, isFollowed, span?.traceparent).then(() => span?.end());
    return matching;
  }

  #following(): FunctionResource[] {
    return this.#services.cluster.functions
      .all()
      .filter(({ metadata, spec }) => spec.source?.git && !spec.suspend && !metadata.deletionTimestamp);
  }

  #stateOf({ metadata: { uid } }: FunctionResource): PollState {
    const state = this.#states.get(uid) ?? { polling: 0, failures: 0 };
    this.#states.set(uid, state);
    return state;
  }

  #basisOf(ref: Ref): string | undefined {
    const fn = this.#services.cluster.functions.get(ref);
    return fn && pollBasis(fn, releasesOf(this.#services.cluster, fn));
  }

  #isDue(fn: FunctionResource): boolean {
    const state = this.#stateOf(fn);
    const latest = latestRelease(releasesOf(this.#services.cluster, fn));
    const basis = this.#basisOf(fn.metadata);
    if (state.polling > 0 || !latest || !basis) return false;
    const asked = fn.metadata.annotations?.[annotations.poll];
    if (asked && asked !== state.asked && asked !== fn.status.handled?.poll) return true;
    // The decision drops an answer whose question has changed, so it is asked again unless the two agree.
    const told = state.told?.basis === basis ? undefined : state.told;
    if (told) state.told = undefined;
    if (told && told.tree !== answeredTree(latest)) return true;
    const { url = '', interval = '' } = fn.spec.source?.git ?? {};
    const period = isHeld(latest) && !answeredTree(latest) ? UNKNOWN_TREE_MILLISECONDS : milliseconds(interval);
    const offset = parseInt(hashOf(url).slice(0, 8), 16);
    const last = state.round;
    state.round = `${period}/${period && Math.floor((Date.now() + offset) / period)}`;
    const justCloned =
      !last && latest.status.tree && Date.now() - Date.parse(latest.status.startedAt) < period && !latest.spec.reuses;
    return period > 0 && last !== state.round && !justCloned;
  }

  /** `hasMoved` is true for a branch that a push event has named. */
  async #poll(
    functions: FunctionResource[],
    hasMoved?: (git: GitSource) => boolean,
    traceparent?: string,
  ): Promise<void> {
    const { sources } = this.#services;
    // Credentials first, so that all lookups then start in the same moment.
    const remotes = new Map<string, Promise<Remote>>();
    const jobs = functions.map((fn) => {
      const git = fn.spec.source?.git as GitSource;
      const key = hashOf([fn.metadata.namespace, git.url, git.secretRef]);
      const remote = remotes.get(key) ?? sources.remote(fn.metadata.namespace, git);
      remotes.set(key, remote);
      const state = this.#stateOf(fn);
      state.polling++;
      return {
        fn,
        state,
        basis: this.#basisOf(fn.metadata),
        newest: () => remote.then((found) => this.#newest(fn, found, git, hasMoved?.(git))),
      };
    });
    await Promise.allSettled(remotes.values());
    await Promise.all(
      jobs.map(({ fn, state, basis, newest }) =>
        newest()
          .then(
            (found) => this.#found(fn.metadata, state, { ...found, traceparent }, basis),
            (error: unknown) => this.#failed(fn, state, error),
          )
          .then(() => basis && this.#answer(fn, state))
          .finally(() => state.polling--),
      ),
    );
  }

  async #newest(
    fn: FunctionResource,
    remote: Remote,
    git: GitSource,
    hasMoved?: boolean,
  ): Promise<Omit<Head, 'basis'>> {
    const { sources, projects, cluster, builds } = this.#services;
    const commit = await sources.newest(remote, git, hasMoved);
    const { tree, folder } = await projects.identify(fn, remote, commit);
    // A release of format 1 was built from its folder alone, and recorded git's hash of that.
    const latest = latestRelease(releasesOf(cluster, fn));
    const answered = latest && answeredTree(latest);
    const isNew =
      answered && ![tree, folder].includes(answered) && !latest.spec.hold?.pinned && !specHasChanged({ fn }, latest);
    // Making a Release takes as much CPU as a small build, so that gets a moment to itself.
    if (isNew) await Promise.race([builds.startEarly({ fn, commit }), sleep(HEAD_START_MILLISECONDS)]);
    return { commit, tree: answered === folder ? folder : tree };
  }

  /** `fn` is as it was when the poll started. */
  #answer({ metadata }: FunctionResource, state: PollState): void {
    const asked = metadata.annotations?.[annotations.poll];
    if (asked && asked !== state.asked) this.#tell(metadata, { polled: asked });
    state.asked = asked;
  }

  #found(ref: Ref, state: PollState, found: Omit<Head, 'basis'>, basis: string | undefined): void {
    this.#services.metrics.polls.inc({ result: 'ok' });
    state.failures = 0;
    const fn = this.#services.cluster.functions.get(ref);
    if (!fn) return;
    if (findCondition(fn, 'Following')?.status === 'False') this.#tell(ref, { poll: {} });
    const latest = latestRelease(releasesOf(this.#services.cluster, fn));
    if (latest && (answeredTree(latest) === found.tree || latest.spec.hold?.pinned)) return;
    if (basis) this.#tell(ref, { head: { ...found, basis } });
    state.told = { tree: found.tree, basis };
  }

  async #failed({ metadata: ref, status }: FunctionResource, state: PollState, error: unknown): Promise<void> {
    this.#services.metrics.polls.inc({ result: 'error' });
    const fn = this.#services.cluster.functions.get(ref);
    const { reason, message } = problemOf(error, 'GitUnavailable');
    const failure = { reason, message: masking([])(message) };
    if (++state.failures === 1 && fn)
      await this.#services.events.record(fn, { type: 'Warning', reason: 'PollFailed', message: failure.message });
    const known = findCondition(fn, 'Following');
    const isNews = known?.status !== 'False' || known.reason !== reason;
    const isAsked = ref.annotations?.[annotations.poll] !== status.handled?.poll;
    if (isNews && (isAsked || isTerminal(error) || state.failures >= FAILURES_TO_REPORT))
      this.#tell(ref, { poll: { failure } });
  }
}
