import { setTimeout as sleep } from 'node:timers/promises';
import type { FunctionResource } from '../../../crds/function.ts';
import { tolerate } from '../../kube/client.ts';
import { kinds } from '../../kube/kinds.ts';
import { builderRef } from '../../kube/names.ts';
import type { Owned, Pod } from '../../kube/objects.ts';
import { isOwnedBy, nameTaken, refusal } from '../../kube/ownership.ts';
import { isOver } from '../../kube/pods.ts';
import type { KubeServices } from '../../kube/services.ts';
import { isTerminal, problemOf } from '../../support/errors.ts';
import { PACKAGES_UNAVAILABLE } from '../failure.ts';
import type { BuildPlan, Order } from '../plan.ts';
import { attach, lostPod, podOf } from './attach.ts';
import type { Builder, BuilderStatus } from './builder.ts';
import { builderJob, builderKey, KEY_ANNOTATION } from './job.ts';

const REPORT_MILLISECONDS = 4000;

/** True for a transient error after which the builder is of no more use. */
function isSpent(error: unknown): boolean {
  return ['BuildLost', 'BuildWaiting', PACKAGES_UNAVAILABLE].includes(problemOf(error, '').reason);
}

/** Each Function's one builder: a Job that stays for a while after a build, with all that it installed and compiled. */
export class Builders {
  readonly #services: KubeServices;
  /** By the Job's uid. */
  readonly #attached = new Map<string, Builder>();

  constructor(services: KubeServices) {
    this.#services = services;
    services.cluster.jobs.on('change', ({ metadata }, deleted) => deleted && this.#detach(metadata.uid));
  }

  /** The Function's builder, if it has one. */
  jobOf(fn: FunctionResource): Owned | undefined {
    const job = this.#services.cluster.jobs.get(builderRef(fn.metadata));
    return job && isOwnedBy(job, fn) ? job : undefined;
  }

  async remove({ metadata }: Owned): Promise<void> {
    await this.#services.cluster.kube.delete(kinds.job, metadata);
    this.#detach(metadata.uid);
  }

  /**
   * Lends a builder that fits the plan. `startImage` names the image for a new one. After a transient error the builder
   * is left running, for the next attempt to take over.
   */
  async use<T>(
    order: Order,
    plan: BuildPlan,
    startImage: () => Promise<string>,
    work: (builder: Builder, status: BuilderStatus) => Promise<T>,
  ): Promise<T> {
    const { signal } = order;
    let job = this.jobOf(order.fn);
    let builder: Builder | undefined;
    const stop = (): void => builder?.disconnect(signal.reason);
    signal.addEventListener('abort', stop);
    try {
      for (let isNew = false; ; isNew = true) {
        if (isNew || !job) job = await this.#create(order, plan, await startImage());
        builder = this.#fits(order, plan, job) ? await this.#attach(order, job) : undefined;
        signal.throwIfAborted();
        const status = await builder?.status(plan.key);
        const isUsed = order.rebuild && status?.verdict === 'ready' && status.source !== '';
        if (builder && status && status.verdict !== 'spent' && !isUsed) return await work(builder, status);
        if (isNew) throw lostPod(undefined);
        await this.remove(job);
      }
    } catch (error) {
      signal.throwIfAborted();
      if (isTerminal(error) || !job) throw error;
      const pod = builder && (await this.#podAfterError(builder));
      const isLost = builder && (!pod || isOver(pod));
      if (isLost || isSpent(error)) await this.remove(job);
      throw isLost ? lostPod(pod) : error;
    } finally {
      signal.removeEventListener('abort', stop);
    }
  }

  /** A session breaks a moment before the kubelet says that its pod has ended, and why. */
  async #podAfterError(builder: Builder): Promise<Pod | undefined> {
    const read = (): Pod | undefined => this.#services.cluster.pods.get(builder.pod.metadata);
    const deadline = Date.now() + (builder.isConnected ? 0 : REPORT_MILLISECONDS);
    let pod = read();
    for (; pod && !isOver(pod) && Date.now() < deadline; pod = read()) await sleep(100);
    return pod;
  }

  #fits(order: Order, plan: BuildPlan, job: Owned): boolean {
    const pod = podOf(this.#services.cluster, order, job);
    const hasEnded = pod ? isOver(pod) : this.#attached.has(job.metadata.uid);
    return !hasEnded && job.metadata.annotations?.[KEY_ANNOTATION] === builderKey(this.#services, order.fn, plan);
  }

  async #create({ fn }: Order, plan: BuildPlan, image: string): Promise<Owned> {
    const { kube, jobs } = this.#services.cluster;
    const ref = builderRef(fn.metadata);
    const job =
      (await kube
        .create<Owned>(kinds.job, builderJob(this.#services, fn, plan, image))
        .catch(tolerate(409))
        .catch(refusal)) ?? (await kube.get<Owned>(kinds.job, ref));
    if (!job) throw lostPod(undefined);
    if (!isOwnedBy(job, fn)) throw nameTaken(kinds.job, ref.name);
    jobs.remember(job);
    return job;
  }

  async #attach(order: Order, job: Owned): Promise<Builder> {
    const builder = this.#attached.get(job.metadata.uid) ?? (await attach(this.#services.cluster, order, job));
    this.#attached.set(job.metadata.uid, builder);
    return builder;
  }

  #detach(uid: string): void {
    this.#attached.get(uid)?.disconnect(lostPod(undefined));
    this.#attached.delete(uid);
  }
}
