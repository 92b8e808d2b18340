import { join } from 'node:path';
import { IMAGES } from '../../src/sandbox/images/names.ts';
import type { KubeObject } from '../support/api.ts';
import type { Repo } from '../support/repo.ts';
import { run } from '../support/sandbox.ts';
import { rollOut } from './bare.ts';
import type { Timing } from './funcflow.ts';
import { appendFolder, repositoryOf, withFolder } from './images.ts';
import { pushed, serving } from './observe.ts';
import { FILES, hasSucceeded, logOf, removePod, scriptPod, storeFiles } from './pods.ts';
import { INSTALLING, type Project } from './projects/project.ts';
import type { Workspace } from './workspace.ts';

const NAME = 'baseline';
/** What Funcflow's own Dockerfile builds get: a small request, no limit, and no privilege. */
const BUILD_CONTAINER = {
  resources: { requests: { cpu: '100m', memory: '256Mi' } },
  securityContext: { runAsUser: 1000, seccompProfile: { type: 'Unconfined' }, appArmorProfile: { type: 'Unconfined' } },
};

/** The usual pipeline and the floor. Both release a repository's head to one bare Deployment. */
export class Baselines {
  readonly #space: Workspace;
  readonly #project: Project;
  readonly #repo: Repo;
  readonly #pod: KubeObject;
  readonly #repository: string;
  /** The pipeline's newest image, whose dependencies the floor builds on. */
  #built = '';

  constructor(space: Workspace, project: Project, repo: Repo, pod: KubeObject) {
    this.#space = space;
    this.#project = project;
    this.#repo = repo;
    this.#pod = pod;
    this.#repository = repositoryOf(space, NAME);
  }

  /** One pod clones, builds with the registry's layer cache and pushes. The rollout does not wait for it to end. */
  async pipeline(version: string): Promise<Timing> {
    const space = this.#space;
    const image = (this.#built = this.#image());
    const cache = `${this.#repository}/cache`;
    const script = [
      `git clone --quiet --depth 1 --separate-git-dir git ${this.#repo.url} source`,
      `buildah bud --layers --tls-verify=false --cache-from ${cache} --cache-to ${cache} --volume ${FILES}:${FILES}:ro ` +
        `--file ${FILES}/Dockerfile --tag ${image} source/${this.#project.path ?? ''}`,
      `buildah push --tls-verify=false ${image}`,
    ];
    await storeFiles(space, 'pipeline', { Dockerfile: this.#project.dockerfile });

    const start = performance.now();
    await space.ns.apply(scriptPod('pipeline', IMAGES.buildah, script.join('\n'), BUILD_CONTAINER));
    await pushed(this.#repository, this.#repo.head, () => hasSucceeded(space, 'pipeline'));
    const timing = await this.#serve(start, image, version);
    const installed = (await logOf(space, 'pipeline')).split('\n').includes(INSTALLING);
    await removePod(space, 'pipeline');
    return { ...timing, installed };
  }

  /** The least that any tool could do: no pod and no build, only a clone, one appended layer and the rollout. */
  floor(version: string): Promise<Timing> {
    return withFolder(async (dir) => {
      const [image, source] = [this.#image(), join(dir, 'source')];
      const start = performance.now();
      await run(['git', 'clone', '--quiet', '--depth=1', this.#repo.url, source]);
      await appendFolder(this.#built, join(source, this.#project.path ?? ''), image);
      return this.#serve(start, image, version);
    });
  }

  #image(): string {
    return `${this.#repository}:${this.#repo.head}`;
  }

  async #serve(start: number, image: string, version: string): Promise<Timing> {
    const toPushed = performance.now() - start;
    await rollOut(this.#space, NAME, this.#pod, image);
    await serving(this.#space, NAME, version);
    return { pushed: toPushed, serving: performance.now() - start };
  }
}
