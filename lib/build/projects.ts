import { LRUCache } from 'lru-cache';
import type { FunctionResource } from '../../crds/function.ts';
import { inlineSource } from '../source/source.ts';
import type { Sources } from '../source/sources.ts';
import { hashOf } from '../support/hash.ts';
import { inspect, type Project } from './project.ts';

/** Finds a Function's project. Every step asks for it by commit, so it does not matter which worker cloned it. */
export class Projects {
  readonly #sources: Sources;
  readonly #known = new LRUCache<string, Project>({
    maxSize: 200_000,
    sizeCalculation: ({ source }) => source.files.size + 2000,
    ttl: 10 * 60_000,
    ttlAutopurge: true,
  });

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  async at({ metadata, spec }: FunctionResource, commit: string | undefined): Promise<Project> {
    const git = spec.source?.git;
    if (!git || !commit) return inspect(spec, inlineSource(spec.source?.inline ?? {}));
    const remote = await this.#sources.remote(metadata.namespace, git);
    const key = hashOf([remote, commit, git.path, spec.build.runtime, spec.invoke?.format]);
    const project = this.#known.get(key) ?? (await inspect(spec, await this.#sources.at(remote, git, commit)));
    this.#known.set(key, project);
    return project;
  }
}
