import { LRUCache } from 'lru-cache';
import type { FunctionResource } from '../../crds/function.ts';
import type { Remote } from '../git/access.ts';
import { keyOf } from '../kube/names.ts';
import { joinPaths, snapshotOf, type Snapshot } from '../source/snapshot.ts';
import { inlineSource } from '../source/source.ts';
import type { Sources } from '../source/sources.ts';
import type { Uploads } from '../source/upload.ts';
import type { BaseImages } from '../support/base-images.ts';
import { isTerminal } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import type { Waits } from '../support/waits.ts';
import { fingerprintOf } from './fingerprint.ts';
import { Inspector } from './inspection/inspector.ts';
import { LockReader } from './locks/reader.ts';
import type { Project, Wishes } from './project.ts';

/** The kinds of terminal error that lie in the project's own files, so that a commit can fix them. */
const PROJECT_FAULTS = /^(Invalid(Source|FuncYaml)|UnknownRuntime|NoEntryPoint|NotHonoured|SourceTooLarge)$/;

const QUEUED = {
  reason: 'SourceQueued',
  message: "The project's files wait to be read, behind those of a slow project in this namespace",
};

/** Finds a Function's project. Every step asks for it by commit, so it does not matter which worker cloned it. */
export class Projects {
  readonly #sources: Sources;
  readonly #uploads: Uploads;
  readonly #images: BaseImages;
  readonly #waits: Waits;
  readonly #inspector = new Inspector();
  readonly #locks = new LockReader();
  readonly #fingerprints = new LRUCache<string, string>({ max: 20_000 });
  readonly #known = new LRUCache<string, Project>({
    maxSize: 200_000,
    // In units of about 500 bytes. Files that are not from git are held whole.
    sizeCalculation: ({ source: { files } }) =>
      files.values().reduce((sum, file) => sum + 1 + ('content' in file ? Math.floor(file.size / 500) : 0), 2000),
    ttl: 10 * 60_000,
    ttlAutopurge: true,
  });

  constructor(sources: Sources, uploads: Uploads, images: BaseImages, waits: Waits) {
    this.#waits = waits;
    this.#uploads = uploads;
    this.#sources = sources;
    this.#images = images;
  }

  /** For a caller that is about to fetch a source. */
  prepare(): void {
    this.#inspector.prepare();
  }

  async at(fn: FunctionResource, commit: string | undefined): Promise<Project> {
    const { git, inline = {}, upload } = fn.spec.source ?? {};
    const { namespace } = fn.metadata;
    if (git && commit) return this.#atCommit(fn, await this.#sources.remote(namespace, git), commit);
    const open = async (): Promise<Snapshot> =>
      snapshotOf(upload ? await this.#uploads.source(namespace, upload) : inlineSource(inline));
    return this.#inspect(fn, hashOf([namespace, inline, upload, this.#wishesOf(fn)]), open, upload?.path);
  }

  /**
   * Says whether a commit concerns a Function: `tree` is its fingerprint, and `folder` git's hash of its folder.
   * A project that cannot be built has a fingerprint too, so that its release can say why.
   */
  async identify(fn: FunctionResource, remote: Remote, commit: string): Promise<{ tree: string; folder: string }> {
    const folder = await this.#sources.at(remote, commit).treeOf(joinPaths(fn.spec.source?.git?.path ?? ''));
    const key = this.#keyOf(fn, remote, commit);
    const tree =
      this.#fingerprints.get(key) ??
      (await this.#atCommit(fn, remote, commit).then(
        (project) => fingerprintOf(project, this.#locks),
        (error: unknown) => {
          if (!isTerminal(error) || !PROJECT_FAULTS.test(error.type ?? '')) throw error;
          return hashOf([folder, error.message]);
        },
      ));
    this.#fingerprints.set(key, tree);
    return { tree, folder };
  }

  #atCommit(fn: FunctionResource, remote: Remote, commit: string): Promise<Project> {
    const key = this.#keyOf(fn, remote, commit);
    return this.#inspect(fn, key, () => this.#sources.at(remote, commit), fn.spec.source?.git?.path);
  }

  async #inspect(
    fn: FunctionResource,
    key: string,
    open: () => Snapshot | Promise<Snapshot>,
    path: string | undefined,
  ): Promise<Project> {
    const onWait = (waits: boolean): void => this.#waits[waits ? 'begin' : 'end'](keyOf(fn.metadata), QUEUED);
    const project =
      this.#known.get(key) ??
      (await this.#inspector.inspect(fn.metadata.namespace, await open(), path, this.#wishesOf(fn), onWait));
    this.#known.set(key, project);
    return project;
  }

  #wishesOf({ spec }: FunctionResource): Wishes {
    const { runtime, version, command, dockerfile, baseImage, projectSecrets } = spec.build;
    return {
      build: { runtime, version, command, dockerfile, baseImage, projectSecrets },
      format: spec.invoke?.format,
      images: this.#images,
    };
  }

  #keyOf(fn: FunctionResource, remote: Remote, commit: string): string {
    const { build, format } = this.#wishesOf(fn);
    return hashOf([remote, commit, fn.spec.source?.git?.path, build, format]);
  }
}
