import type { FunctionResource } from '../../crds/function.ts';
import type { Artifact } from '../../crds/release.ts';
import { releaseRef } from '../kube/names.ts';
import { unlessAborted } from '../support/batcher.ts';
import { transient } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import type { Step } from '../support/step.ts';
import { assemble } from './assemble.ts';
import { buildLayers, type Built } from './build.ts';
import { storeStoppedLog } from './builder/stopped-log.ts';
import { imageInputsOf, planBuild, type BuildPlan, type Order } from './plan.ts';
import { requireStart } from './project.ts';
import type { BuildServices } from './services.ts';

/** One way from a commit to a pushed image. */
export interface Run {
  fn: FunctionResource;
  key: string;
  startedAt: number;
  /** The release whose build step has taken its result. */
  claimedBy?: number;
  isPushed?: boolean;
  layers: Promise<Built & { plan: BuildPlan }>;
  artifact: Promise<Artifact>;
  stop: AbortController;
}

type Subject = Omit<Order, 'signal'>;

export function subjectOf({ fn, release: { spec, status } }: Pick<Step, 'fn' | 'release'>): Subject {
  return { fn, commit: status.commit, rebuild: spec.rebuild ? spec.number : undefined, hasNewBase: spec.bases && true };
}

function keyOf({ fn: { spec }, commit, rebuild, hasNewBase }: Subject): string {
  return hashOf([commit, rebuild, hasNewBase, spec.source, spec.build, spec.invoke?.format, spec.deploy.nodeSelector]);
}

/**
 * The builds under way in this process, one for each Function. One can start as soon as a commit is known, so that no
 * Release, workflow or status write lies between a commit and its push. The release's steps then take its results.
 */
export class Builds {
  readonly #services: BuildServices;
  /** By the Function's uid. */
  readonly #runs = new Map<string, Run>();

  constructor(services: BuildServices) {
    this.#services = services;
  }

  runOf({ metadata }: FunctionResource): Run | undefined {
    return this.#runs.get(metadata.uid);
  }

  /** True while a build runs that no release has asked for yet. */
  isEarly(fn: FunctionResource): boolean {
    const run = this.runOf(fn);
    return run !== undefined && !run.claimedBy;
  }

  /** True when all that is left for a release's clone, build and push is to take the results. */
  hasPushed(subject: Subject): boolean {
    const run = this.runOf(subject.fn);
    return Boolean(run?.isPushed) && run?.key === keyOf(subject);
  }

  /** Starts what a release is about to ask for. If none does, its only trace is an image that nothing runs. */
  async startEarly(subject: Subject): Promise<void> {
    const isFull = this.#services.buildSlots.isFullFor(subject.fn.metadata.namespace);
    if (isFull || this.runOf(subject.fn)?.key === keyOf(subject)) return;
    await this.#start(subject).artifact.catch(() => undefined);
  }

  /** For the build step. Each attempt but the first starts anew. */
  async layers(step: Step): Promise<Awaited<Run['layers']>> {
    const subject = { ...subjectOf(step), resumes: true };
    const early = this.runOf(step.fn);
    const run = early?.key === keyOf(subject) && !early.claimedBy ? early : this.#start(subject);
    run.claimedBy = step.release.spec.number;
    const stop = (): void => run.stop.abort(step.signal.reason);
    step.signal.throwIfAborted();
    step.signal.addEventListener('abort', stop);
    return unlessAborted(run.layers, step.signal).finally(() => step.signal.removeEventListener('abort', stop));
  }

  /** For the push step, which may run in another process than the build step did. */
  async artifact(step: Step): Promise<Artifact> {
    const order = { ...subjectOf(step), signal: step.signal };
    const run = this.runOf(step.fn);
    if (run?.key === keyOf(order)) {
      this.#runs.delete(step.fn.metadata.uid);
      return unlessAborted(run.artifact, step.signal);
    }
    const inputs = await imageInputsOf(this.#services, order);
    const built = await inputs.repository.find(step.release.status.built?.split('@')[1] ?? 'none');
    if (built)
      return assemble(
        this.#services,
        order,
        { ...inputs, bases: step.release.status.bases ?? [] },
        Promise.resolve(built),
      );
    // The registry has lost it since.
    await this.layers(step);
    return this.artifact(step);
  }

  /** Stops and forgets the runs for which the test holds. */
  drop(test: (run: Run) => boolean): void {
    for (const [uid, run] of this.#runs) {
      if (!test(run)) continue;
      run.stop.abort();
      this.#runs.delete(uid);
    }
  }

  #start(subject: Subject): Run {
    const services = this.#services;
    const earlier = this.runOf(subject.fn);
    earlier?.stop.abort(transient('Stopped', 'a newer build has taken its place'));
    const stop = new AbortController();
    const order = { ...subject, signal: stop.signal };
    const planned = planBuild(services, order).then((plan) => {
      requireStart(plan.project, Boolean(subject.fn.spec.deploy.command));
      return plan;
    });
    const layers = Promise.all([planned, earlier?.layers.catch(() => undefined)]).then(async ([plan]) => {
      try {
        return { ...(await buildLayers(services, order, plan)), plan };
      } catch (error) {
        const release = services.cluster.releases.get(releaseRef(subject.fn.metadata, run.claimedBy ?? 0));
        const hasEnded = release?.status.outcome ?? this.runOf(subject.fn)?.key !== run.key;
        if (release && stop.signal.aborted && hasEnded)
          await storeStoppedLog(services, order, plan, release.spec.number);
        throw error;
      }
    });
    const image = layers.then((built) => built.image ?? Promise.reject(transient('BuildLost', 'the build failed')));
    const artifact = planned.then((plan) => assemble(services, order, plan, image));
    const run: Run = {
      fn: subject.fn,
      key: keyOf(subject),
      startedAt: Date.now(),
      layers,
      artifact,
      stop,
    };
    for (const result of [image, artifact.then(() => (run.isPushed = true))]) result.catch(() => undefined);
    this.#runs.set(subject.fn.metadata.uid, run);
    return run;
  }
}
