import type { FunctionResource } from '../../crds/function.ts';
import type { Ref } from '../../crds/metadata.ts';
import type { Release } from '../../crds/release.ts';
import type { Cluster } from '../kube/cluster.ts';
import { keyOf } from '../kube/names.ts';
import { isOwnedBy, releaseOf } from '../kube/ownership.ts';
import { converge, type Trouble } from '../serving/converge.ts';
import type { Dependent, ServingState } from '../serving/dependent.ts';
import { driftOf, type Change } from '../serving/drift.ts';
import type { Problem } from '../support/errors.ts';
import { Lanes } from '../support/lanes.ts';
import { isFormat1 } from './format-1.ts';
import { candidateRelease, isReleased, isServingLost, servingRelease } from './history.ts';
import { refreshStores } from './observe.ts';
import { needsRestoring } from './restore.ts';
import { releasesOf, servingStateOf } from './serving-state.ts';

/** The drift that may be put right. */
function permitted({ fn, releases }: ServingState, changes: Change[]): Change[] {
  // No Release says which objects are in use, or not yet, so none may go.
  const isDrafting = candidateRelease(releases)?.spec.steps.includes('promote') === false && !servingRelease(releases);
  if (isServingLost(fn, releases) || isDrafting) return changes.filter(({ desired }) => desired);
  const movesTraffic = releases.some(
    (release) => release.status.promotedAt && !release.status.finishedAt && !isReleased(release),
  );
  if (!fn.spec.suspend || movesTraffic) return changes;
  // Suspension leaves objects to be edited by hand, but a release still takes its own away.
  return changes.filter(({ desired, live }) => !desired && live && releaseOf(live));
}

/** Brings a Function's dependents in step with its Releases. Deploying, moving traffic, undoing and repair are all this. */
export class Repairs {
  readonly #cluster: Cluster;
  readonly #dependents: Dependent[];
  readonly #turns = new Lanes(1);

  constructor(cluster: Cluster, dependents: Dependent[]) {
    this.#cluster = cluster;
    this.#dependents = dependents;
  }

  /** A `draft` counts in place of the stored Release, for a step that writes only once it has succeeded. */
  run(ref: Ref, draft?: Release): Promise<Trouble | undefined> {
    return this.#turns.run(keyOf(ref), async () => {
      let drift = this.#drift(ref, draft);
      // Making a first release's objects can undo nobody's work.
      const isRisky = drift?.changes.some(({ live }) => live ?? drift?.state.releases[1]);
      if (drift && isRisky) {
        await refreshStores(this.#cluster, drift.state.fn);
        drift = this.#drift(ref, draft);
      }
      return drift && converge(this.#cluster, drift.state.fn, drift.changes);
    });
  }

  /** Why one of the Function's dependents is not ready. */
  waiting(fn: FunctionResource): Problem | undefined {
    const problems = this.#dependents.flatMap((dependent) =>
      this.#cluster
        .storeOf(dependent)
        .of(fn.metadata)
        .flatMap((live) => (isOwnedBy(live, fn) && dependent.notReady?.(live)) || []),
    );
    return problems[0];
  }

  #drift(ref: Ref, draft?: Release): { state: ServingState; changes: Change[] } | undefined {
    const fn = this.#cluster.functions.get(ref);
    if (!fn || fn.metadata.deletionTimestamp || isFormat1(fn) || needsRestoring(this.#cluster, fn)) return undefined;
    const releases = releasesOf(this.#cluster, fn).map((one) =>
      one.metadata.uid === draft?.metadata.uid && !one.status.outcome ? draft : one,
    );
    const state = servingStateOf(this.#cluster, fn, releases);
    return { state, changes: permitted(state, driftOf(this.#cluster, this.#dependents, state)) };
  }
}
