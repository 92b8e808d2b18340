import type { Services } from '../../activities/services.ts';
import type { FunctionResource } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import type { Release } from '../../crds/release.ts';
import { architectureFor } from '../../lib/kube/placement.ts';
import { baseRecord, followedName } from '../../lib/registry/bases.ts';
import { keychainFor } from '../../lib/registry/keychain.ts';
import { isReleased } from '../../lib/release/history.ts';
import { isNewBase, releaseToRebase } from '../../lib/release/rebase.ts';
import type { News } from '../../lib/release/reconciler.ts';
import { releasesOf } from '../../lib/release/serving-state.ts';
import { milliseconds } from '../../lib/support/duration.ts';
import { messageOf } from '../../lib/support/errors.ts';
import { Lanes } from '../../lib/support/lanes.ts';

/** How many Functions are released for a moved base at a time. */
const AT_ONCE = 3;
const LOOK_MILLISECONDS = { usual: 60_000, least: 5000 };

interface State {
  round?: number;
  isFailing?: boolean;
  moved?: News['moved'];
}

/** Finds the Functions whose base images have moved, and has a few at a time released again. */
export class BaseFollower {
  readonly #services: Services;
  readonly #tell: (ref: Ref, news: News) => void;
  readonly #lookups = new Lanes(8);
  /** By the Function's uid. */
  #states = new Map<string, State>();

  constructor(services: Services, tell: (ref: Ref, news: News) => void) {
    this.#services = services;
    this.#tell = tell;
  }

  tick(): void {
    const { cluster } = this.#services;
    const following = cluster.functions.all().filter(({ spec }) => spec.build.followBase);
    const earlier = this.#states;
    this.#states = new Map();
    const isUnderWay = (release: Release): boolean =>
      Boolean(release.spec.bases) &&
      !release.status.outcome &&
      !isReleased(release) &&
      !['approve', 'canary'].includes(release.status.step ?? '');
    let room = AT_ONCE - following.flatMap((fn) => releasesOf(cluster, fn)).filter(isUnderWay).length;
    for (const fn of following) {
      const state = earlier.get(fn.metadata.uid) ?? {};
      this.#states.set(fn.metadata.uid, state);
      const releases = releasesOf(cluster, fn);
      const serving = releaseToRebase(fn, releases);
      if (!serving) continue;
      const { moved } = state;
      const isDue = moved?.release === serving.spec.number && isNewBase(releases, serving, moved.bases);
      if (isDue && room-- > 0) this.#tell(fn.metadata, { moved });
      // Functions with one interval fall due together, and so share their lookups.
      const period = Math.max(
        LOOK_MILLISECONDS.least,
        milliseconds(fn.spec.source?.git?.interval ?? '') || LOOK_MILLISECONDS.usual,
      );
      const round = Math.floor(Date.now() / period);
      if (state.round !== round) void this.#lookups.run(fn.metadata.namespace, () => this.#look(fn, serving, state));
      state.round = round;
    }
  }

  async #look(fn: FunctionResource, { spec, status }: Release, state: State): Promise<void> {
    const { registry, cluster, events } = this.#services;
    try {
      const keychain = await keychainFor(this.#services, fn);
      const current = (status.artifact?.bases ?? []).map(async (base) => {
        const name = followedName(base);
        return name
          ? baseRecord(name, await registry.pinBase(keychain, name, architectureFor(cluster, fn), true))
          : base;
      });
      const bases = await Promise.all(current);
      Object.assign(state, { moved: bases.length > 0 ? { release: spec.number, bases } : undefined, isFailing: false });
    } catch (error) {
      if (!state.isFailing)
        await events.record(fn, { type: 'Warning', reason: 'BaseNotFollowed', message: messageOf(error) });
      state.isFailing = true;
    }
  }
}
