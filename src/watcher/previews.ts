import type { Services } from '../../activities/services.ts';
import type { FunctionResource } from '../../crds/function.ts';
import { kinds } from '../../lib/kube/kinds.ts';
import { keyOf, labels, refOf } from '../../lib/kube/names.ts';
import { isOwnedBy, ownedBy, refusal } from '../../lib/kube/ownership.ts';
import { chooseBranches, previewName, previewSpec } from '../../lib/preview/previews.ts';
import { APPLIED, covers } from '../../lib/serving/drift.ts';
import { milliseconds } from '../../lib/support/duration.ts';
import { isTerminal, problemOf, type Problem } from '../../lib/support/errors.ts';
import { hashOf } from '../../lib/support/hash.ts';
import { KeyedQueue } from '../../lib/support/keyed-queue.ts';
import { masking } from '../../lib/support/text.ts';

const RETRY_MILLISECONDS = { transient: 10_000, terminal: 60_000 };

/** Gives each matching branch a Function, and removes it when the branch goes. */
export class PreviewWatcher {
  readonly queue: KeyedQueue;
  readonly #services: Services;
  /** By the parent's key: the generation that was last looked at, and the warning that it got. */
  readonly #known = new Map<string, { generation?: number; warning?: string }>();

  constructor(services: Services, onError: (key: string, error: unknown) => void) {
    this.#services = services;
    this.queue = new KeyedQueue(4, (key) => this.#look(key), onError);
  }

  start(): void {
    const { functions } = this.#services.cluster;
    const notice = ({ metadata, spec }: FunctionResource, isNews: boolean): void => {
      const known = this.#known.get(keyOf(metadata));
      const parent = metadata.labels?.[labels.previewOf];
      if (parent && isNews) this.queue.add(keyOf({ ...metadata, name: parent }));
      if ((spec.previews ?? known) && (isNews || known?.generation !== metadata.generation))
        this.queue.add(keyOf(metadata));
    };
    functions.on('change', notice);
    for (const fn of functions.all()) notice(fn, true);
  }

  async #look(key: string): Promise<void> {
    const fn = this.#services.cluster.functions.get(refOf(key));
    if (!fn || fn.metadata.deletionTimestamp) return void this.#known.delete(key);
    const { warning } = this.#known.get(key) ?? {};
    const { generation } = fn.metadata;
    this.#known.set(key, { generation, warning });
    let again = fn.spec.previews ? milliseconds(fn.spec.source?.git?.interval ?? '') : 0;
    const problem = await this.#converge(fn).catch((error: unknown) => {
      again = Math.min(again || Infinity, RETRY_MILLISECONDS[isTerminal(error) ? 'terminal' : 'transient']);
      return { reason: 'PreviewFailed', message: masking([])(problemOf(error, '').message) };
    });
    if (problem && problem.message !== warning) await this.#services.events.record(fn, { type: 'Warning', ...problem });
    this.#known.set(key, { generation, warning: problem?.message });
    if (again > 0) this.queue.addAfter(key, again);
  }

  async #converge(fn: FunctionResource): Promise<Problem | undefined> {
    const { cluster, sources } = this.#services;
    const { previews, source, suspend } = fn.spec;
    const existing = cluster.functions
      .all()
      .filter((one) => one.metadata.labels?.[labels.previewOf] && isOwnedBy(one, fn));
    const previewed = existing.flatMap(({ spec }) => spec.source?.git?.revision ?? []);
    const git = previews && source?.git;
    const branches =
      !git || suspend ? previewed : await sources.otherBranches(await sources.remote(fn.metadata.namespace, git), git);
    const { chosen, waiting } = previews ? chooseBranches(previews, branches, previewed) : { chosen: [], waiting: [] };

    const names = chosen.map((branch) => previewName(fn.metadata.name, branch));
    for (const { metadata } of existing)
      if (!names.includes(metadata.name) && !metadata.deletionTimestamp)
        await cluster.kube.delete(kinds.function, metadata);
    const applied = await Promise.allSettled(chosen.map((branch) => this.#apply(fn, branch)));
    for (const result of applied) if (result.status === 'rejected') throw result.reason;
    if (waiting.length === 0) return undefined;
    const message = `${waiting.length} more branches match than previews.max allows, such as ${waiting[0]}; raise it, or delete some`;
    return { reason: 'TooManyPreviews', message };
  }

  async #apply(fn: FunctionResource, branch: string): Promise<void> {
    const { kube, functions } = this.#services.cluster;
    const { namespace, name, ownerReferences } = ownedBy(fn, previewName(fn.metadata.name, branch));
    const ref = { namespace: namespace ?? '', name: name ?? '' };
    const spec = previewSpec(fn, branch);
    const live = functions.get(ref) ?? (await kube.get<FunctionResource>(kinds.function, ref));
    if (live && live.metadata.labels?.[labels.previewOf] !== fn.metadata.name)
      throw new Error(`the preview of ${branch} needs the name ${name}, which another Function has; rename one`);
    const isCurrent =
      live && isOwnedBy(live, fn) && live.metadata.annotations?.[APPLIED] === hashOf(spec) && covers(live.spec, spec);
    if (isCurrent) return;
    const metadata = {
      ...ref,
      ownerReferences,
      labels: { [labels.previewOf]: fn.metadata.name },
      annotations: { [APPLIED]: hashOf(spec) },
    };
    functions.remember(await kube.apply<FunctionResource>(kinds.function, { metadata, spec }).catch(refusal));
  }
}
