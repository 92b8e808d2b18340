import type { GitSource } from '../../crds/source.ts';
import type { Remote } from '../git/access.ts';
import type { Git } from '../git/git.ts';
import type { Inputs } from '../kube/inputs.ts';
import { gitSource, treeAt } from './git-source.ts';
import type { Source } from './source.ts';

/** Finds a Function's source in git. */
export class Sources {
  readonly #git: Git;
  readonly #inputs: Inputs;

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
    return { commit, tree: await treeAt(this.#git, remote, commit, path) };
  }

  at(remote: Remote, { path }: GitSource, commit: string): Promise<Source> {
    return gitSource(this.#git, remote, commit, path);
  }
}
