import type { FunctionResource } from '../../../crds/function.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { Owned } from '../../kube/objects.ts';
import { lacksRoom, podProblem } from '../../kube/pods.ts';
import { hashOf } from '../../support/hash.ts';
import { quantity } from '../../support/quantity.ts';
import type { Builds } from '../builds.ts';
import type { BuildServices } from '../services.ts';
import { saveCache, type Cache } from './cache.ts';
import { INPUTS_ANNOTATION, SPEC_ANNOTATION, specKey } from './job.ts';

/** A release that follows at once should not meet the packing of a cache. */
const SAVE_AFTER_MILLISECONDS = 1500;
/** A release takes up an early build well within this. */
const UNCLAIMED_MILLISECONDS = 10_000;
/** Its disk fills with what earlier builds fetched. */
const OLDEST_MILLISECONDS = 8 * 3600_000;
/** A builder does not idle in a namespace that has used this much of a quota. */
const TIGHT_QUOTA = 0.75;
const BUILDING = ['clone', 'build', 'push'];
const QUOTAS = /^(count\/)?(pods|jobs\.batch|((requests|limits)\.)?(cpu|memory|ephemeral-storage))$/;

/** The namespaces that need the room which idle builders take. `nodes` is true if any pod has no node for want of it. */
function shortages({ quotas, pods, owned }: Cluster): { namespaces: Set<string>; nodes: boolean } {
  const tight = quotas
    .all()
    .filter(({ status: { hard = {}, used = {} } = {} }) =>
      Object.entries(hard).some(
        ([name, most]) => QUOTAS.test(name) && quantity(used[name] ?? 0) > TIGHT_QUOTA * quantity(most),
      ),
    );
  const refused = [...owned.values()]
    .flatMap((store) => store.all())
    .filter(({ status }) => status?.conditions?.some(({ message = '' }) => lacksRoom({ message })));
  return {
    namespaces: new Set([...tight, ...refused].map(({ metadata }) => metadata.namespace)),
    nodes: pods.all().some((pod) => lacksRoom(podProblem(pod) ?? { message: '' })),
  };
}

/** Looks after builders between builds: saves their caches, and ends them when they are not wanted. */
export class BuilderKeeper {
  readonly #services: BuildServices & { builds: Builds };
  /** By the Function's uid. */
  readonly #unsaved = new Map<string, Cache & { since: number; replace: boolean; isSaving?: boolean }>();
  /** By the Job's uid. */
  #lastBusy = new Map<string, number>();

  constructor(services: BuildServices & { builds: Builds }) {
    this.#services = services;
  }

  saveLater({ metadata }: FunctionResource, cache: Cache, replace: boolean): void {
    const wasToReplace = this.#unsaved.get(metadata.uid)?.replace ?? false;
    this.#unsaved.set(metadata.uid, { ...cache, since: Date.now(), replace: replace || wasToReplace });
  }

  async tick(): Promise<void> {
    const { cluster, builds, builders, settings } = this.#services;
    builds.drop(({ fn, startedAt }) => Date.now() - startedAt > UNCLAIMED_MILLISECONDS && !this.#isAt(fn, BUILDING));
    const kept = cluster.jobs.all().flatMap((job) => {
      const ref = cluster.jobs.functionOf(job);
      const fn = ref && cluster.functions.get(ref);
      return fn && builders.jobOf(fn) === job ? [{ fn, job }] : [];
    });
    for (const uid of this.#unsaved.keys())
      if (!kept.some(({ fn }) => fn.metadata.uid === uid)) this.#unsaved.delete(uid);
    this.#lastBusy = new Map(kept.map(({ fn, job }) => [job.metadata.uid, this.#busyAt(fn, job)]));
    const idleFor = ({ metadata }: Owned): number => Date.now() - (this.#lastBusy.get(metadata.uid) ?? 0);
    const idle = kept.filter(({ fn }) => !this.#isBuilding(fn)).sort((a, b) => idleFor(a.job) - idleFor(b.job));
    if (idle.length === 0) return;

    const short = shortages(cluster);
    for (const [rank, { fn, job }] of idle.entries()) {
      const isInTheWay = short.nodes || short.namespaces.has(fn.metadata.namespace);
      const isOld = Date.now() - Date.parse(job.metadata.creationTimestamp) > OLDEST_MILLISECONDS;
      const isSpare = idleFor(job) >= settings.builders.idleMilliseconds || rank >= settings.builders.max || isOld;
      const mustGo = (isInTheWay && this.#isNeededElsewhere(fn, short.nodes)) || (await this.#isOutdated(fn, job));
      const mayGo = (isSpare || isInTheWay) && !this.#unsaved.has(fn.metadata.uid);
      if ((mustGo || mayGo) && !this.#isBuilding(fn)) await builders.remove(job);
      else this.#save(fn);
    }
  }

  /** Something waits for the room now, so there is no time to save a cache. */
  #isNeededElsewhere(fn: FunctionResource, nodesAreFull: boolean): boolean {
    const releases = this.#services.cluster.releases.all();
    return (
      nodesAreFull ||
      releases.some(
        ({ metadata, status }) =>
          metadata.namespace === fn.metadata.namespace && !status.outcome && status.step === 'deploy',
      )
    );
  }

  #isAt({ metadata }: FunctionResource, steps: string[]): boolean {
    return this.#services.cluster.releases
      .of(metadata)
      .some(({ status }) => !status.outcome && steps.includes(status.step ?? ''));
  }

  #isBuilding(fn: FunctionResource): boolean {
    return this.#isAt(fn, ['clone', 'build']) || this.#services.builds.isEarly(fn);
  }

  #busyAt(fn: FunctionResource, { metadata }: Owned): number {
    if (this.#isBuilding(fn)) return Date.now();
    const starts = this.#services.cluster.releases.of(fn.metadata).map(({ status }) => Date.parse(status.startedAt));
    return Math.max(this.#lastBusy.get(metadata.uid) ?? 0, Date.parse(metadata.creationTimestamp), ...starts);
  }

  /** True when it holds a Secret that has changed, or that the Function no longer names. */
  async #isOutdated(fn: FunctionResource, { metadata: { annotations = {} } }: Owned): Promise<boolean> {
    const [known, ...names] = (annotations[INPUTS_ANNOTATION] ?? '').split(' ');
    const current = await this.#services.inputs.fingerprints(fn.metadata.namespace, names);
    return hashOf(current) !== known || annotations[SPEC_ANNOTATION] !== specKey(fn);
  }

  #save(fn: FunctionResource): void {
    const { uid } = fn.metadata;
    const cache = this.#unsaved.get(uid);
    if (!cache || cache.isSaving || Date.now() - cache.since < SAVE_AFTER_MILLISECONDS) return;
    if (
      this.#isAt(fn, ['push', 'invoke', 'promote']) ||
      (this.#isAt(fn, ['deploy']) && Date.now() - cache.since < 30_000)
    )
      return;
    cache.isSaving = true;
    // A cache that is lost costs only time.
    void saveCache(this.#services, cache, cache.replace)
      .catch(() => undefined)
      .then(() => this.#unsaved.get(uid) === cache && this.#unsaved.delete(uid));
  }
}
