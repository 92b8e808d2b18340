import type { GitSource } from '../../crds/source.ts';
import type { Remote } from '../git/access.ts';
import type { Git } from '../git/git.ts';
import type { Inputs } from '../kube/inputs.ts';
import { gitSnapshot, type GitSnapshot } from './git-snapshot.ts';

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

  /** The commit that the revision names now. `hasMoved` says that it is a branch with a commit that is not here yet. */
  newest(remote: Remote, { revision }: GitSource, hasMoved = false): Promise<string> {
    const repository = this.#git.open(remote);
    return hasMoved
      ? repository.fetchBranch(revision).catch(() => repository.resolve(revision))
      : repository.resolve(revision);
  }

  /** The branches besides the one that the source follows. */
  async otherBranches(remote: Remote, { revision }: GitSource): Promise<string[]> {
    const { all, head } = await this.#git.open(remote).branches();
    return all.filter((branch) => branch !== (revision || head));
  }

  at(remote: Remote, commit: string): GitSnapshot {
    return gitSnapshot(this.#git, remote, commit);
  }
}
