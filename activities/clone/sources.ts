import { LRUCache } from 'lru-cache';
import type { FunctionResource } from '../../crds/function.ts';
import { MISSING_TREE } from '../../crds/observation.ts';
import type { GitSource } from '../../crds/source.ts';
import type { Remote } from '../clients/git-access.ts';
import type { Git } from '../clients/git.ts';
import type { Inputs } from '../clients/inputs.ts';
import { isLasting } from '../support/faults.ts';
import { hashOf } from '../support/hash.ts';
import { gitSource, treeAt } from './git-source.ts';
import { inspect, type Project } from './project.ts';
import { inlineSource } from './source.ts';

/** Finds a Function's source. Every step asks for it by commit, so it does not matter which worker cloned it. */
export class Sources {
  readonly #git: Git;
  readonly #inputs: Inputs;
  readonly #justFound = new LRUCache<string, string>({ max: 5000, ttl: 1000 });
  readonly #projects = new LRUCache<string, Project>({
    maxSize: 200_000,
    sizeCalculation: ({ source }) => source.files.size + 2000,
    ttl: 10 * 60_000,
    ttlAutopurge: true,
  });

  constructor(git: Git, inputs: Inputs) {
    this.#git = git;
    this.#inputs = inputs;
  }

  async remote(namespace: string, { url, secretRef }: GitSource): Promise<Remote> {
    return {
      url,
      secret: secretRef && { name: secretRef.name, data: await this.#inputs.requiredSecret(namespace, secretRef.name) },
    };
  }

  /** The commit that the revision names now, and the hash of the function's folder in it. */
  async newest(remote: Remote, { revision, path }: GitSource): Promise<{ commit: string; tree: string }> {
    const commit = await this.#git.open(remote).resolve(revision);
    const tree = await treeAt(this.#git, remote, commit, path);
    this.#justFound.set(hashOf([remote, revision, path, tree]), commit);
    return { commit, tree };
  }

  /** The commit at which this worker found that tree a moment ago. It saves asking the remote twice for one push. */
  justFound(
    remote: Remote,
    { revision, path }: GitSource,
    tree?: string,
  ): { commit: string; tree?: string } | undefined {
    const commit = this.#justFound.get(hashOf([remote, revision, path, tree]));
    return commit ? { commit, tree } : undefined;
  }

  async newestTree(remote: Remote, git: GitSource): Promise<string> {
    try {
      return (await this.newest(remote, git)).tree;
    } catch (error) {
      if (isLasting(error) && ['RevisionNotFound', 'PathNotFound'].includes(error.type ?? '')) return MISSING_TREE;
      throw error;
    }
  }

  async project({ metadata, spec }: FunctionResource, commit: string | undefined): Promise<Project> {
    const git = spec.source?.git;
    if (!git || !commit) return inspect(spec, inlineSource(spec.source?.inline ?? {}));
    const remote = await this.remote(metadata.namespace, git);
    const key = hashOf([remote, commit, git.path, spec.build.runtime, spec.invoke?.format]);
    const project =
      this.#projects.get(key) ?? (await inspect(spec, await gitSource(this.#git, remote, commit, git.path)));
    this.#projects.set(key, project);
    return project;
  }
}
