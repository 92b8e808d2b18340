import { randomUUID } from 'node:crypto';
import { symlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { Repo } from '../../support/repo.ts';
import { sandbox } from '../../support/sandbox.ts';
import type { Project, Texts } from '../projects/project.ts';
import type { Change } from '../sides/side.ts';
import type { Workspace } from '../workspace.ts';

/** A project's repository, and the commits that the sides are timed on. */
export class History {
  readonly title: string;
  readonly #space: Workspace;
  readonly #project: Project;
  readonly #repo: Repo;
  #dependencyChanges = 0;
  #url: string;
  #version = '';

  private constructor(space: Workspace, project: Project, repo: Repo, title: string) {
    this.title = title;
    this.#space = space;
    this.#project = project;
    this.#repo = repo;
    this.#url = repo.url;
  }

  static async create(space: Workspace, project: Project, files: Texts = {}): Promise<History> {
    const repo = await Repo.create({ ...files, ...(await project.dependencies(0, space)) });
    const size = await project.fill?.(repo);
    return new History(space, project, repo, size ? `${project.title} (${size})` : project.title);
  }

  /** Pushes a commit. With `editsSource`, a change of dependencies also changes the function's answer. */
  async commit(kind: Change['kind'], editsSource = kind !== 'dependencies'): Promise<Change> {
    if (kind === 'dependencies') {
      this.#repo.write(await this.#project.dependencies(++this.#dependencyChanges, this.#space));
    }
    if (editsSource) this.#repo.write(this.#project.source((this.#version = randomUUID())));
    if (kind === 'first') this.#url = this.#newAddress();
    return { url: this.#url, commit: await this.#repo.commit(), version: this.#version, kind };
  }

  /** The sides keep their clones by address, so a first build gets the repository under a new one. */
  #newAddress(): string {
    const name = `${randomUUID()}.git`;
    symlinkSync(basename(this.#repo.url), sandbox.path('git', 'public', name));
    return new URL(name, this.#repo.url).href;
  }
}
