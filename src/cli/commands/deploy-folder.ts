import type { FunctionResource } from '../../../crds/function.ts';
import type { Upload } from '../../../crds/source.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { hashOf } from '../../../lib/support/hash.ts';
import type { Cluster } from '../cluster.ts';
import { explain } from '../errors.ts';
import { runtimeOption } from '../folder.ts';
import { conclude, follow, holds, isSettled } from '../progress.ts';
import { neededFiles, type Needed } from '../upload/needed.ts';
import { Saves } from '../upload/saves.ts';
import { Uploader } from '../upload/uploader.ts';
import { followPods } from './logs.ts';

/** A Function's source, as a working folder that can be released again and again. */
export class FolderRelease {
  readonly #cluster: Cluster;
  readonly #name: string;
  readonly #options: { from: string; runtime?: string };
  readonly #apply: (upload: Upload) => Promise<FunctionResource>;
  readonly #uploader: Uploader;

  constructor(
    cluster: Cluster,
    name: string,
    options: { from: string; runtime?: string },
    apply: (upload: Upload) => Promise<FunctionResource>,
  ) {
    this.#cluster = cluster;
    this.#name = name;
    this.#options = options;
    this.#apply = apply;
    this.#uploader = new Uploader(cluster, name);
  }

  async once(): Promise<FunctionResource> {
    const upload = await this.#uploader.upload(await this.#needed(await this.#build()));
    return this.#apply(upload).finally(() => this.#uploader.tidy());
  }

  /** Releases each save, with the function's log, until the user stops it. An error ends only that release. */
  async watch(): Promise<never> {
    const build = await this.#build();
    const saves = new Saves();
    let [uploaded, said] = ['', ''];
    let following = new AbortController();
    saves.follow(await this.#needed(build));
    for (; ; await saves.next()) {
      try {
        const needed = await this.#needed(build);
        saves.follow(needed);
        const upload = await this.#uploader.upload(needed);
        if (hashOf(upload) === uploaded) continue;
        const applied = await this.#apply(upload);
        if (!uploaded) void followPods(this.#cluster, this.#name, { tail: 10 }).catch(warn);
        [uploaded, said] = [hashOf(upload), ''];
        following.abort();
        following = new AbortController();
        void this.#report(applied, following.signal);
        await this.#uploader.tidy();
      } catch (error) {
        if (!uploaded) throw error;
        if (explain(error) !== said) warn(error);
        said = explain(error);
      }
    }
  }

  async #report(applied: FunctionResource, replaced: AbortSignal): Promise<void> {
    try {
      const fn = await follow(this.#cluster, applied, undefined, (one) => replaced.aborted || isSettled(one));
      if (!replaced.aborted) await conclude(fn, holds(fn, 'Ready'), {});
    } catch (error) {
      warn(error);
    }
    if (!replaced.aborted) console.error(`Watching ${this.#options.from} for changes. Press Ctrl-C to stop.`);
  }

  /** What the Function says already, such as where its Dockerfile is, decides which files are needed too. */
  async #build(): Promise<Parameters<typeof neededFiles>[1]> {
    const { kube, namespace } = this.#cluster;
    const { spec } = (await kube.get<FunctionResource>(kinds.function, { namespace, name: this.#name })) ?? {};
    return { ...spec?.build, runtime: runtimeOption(this.#options.runtime) ?? spec?.build.runtime };
  }

  #needed(build: Parameters<typeof neededFiles>[1]): Promise<Needed> {
    return neededFiles(this.#options.from, build);
  }
}

function warn(error: unknown): void {
  console.error(`error: ${explain(error)}`);
}
