import type { Services } from '../../activities/services.ts';
import type { Release } from '../../crds/release.ts';
import { keyOf, refOf, releaseWorkflowId } from '../../lib/kube/names.ts';
import { isNotice } from '../../lib/notice/follow-ups.ts';
import { KeyedQueue } from '../../lib/support/keyed-queue.ts';
import { WORKFLOW_TYPES } from '../../lib/temporal/protocol.ts';

/** An SBOM's workflow starts once its release is likely to have traffic. */
const SBOM_MILLISECONDS = 3000;

/** Starts a workflow for each notice and SBOM that a Release still lists. */
export class FollowUpStarter {
  readonly queue: KeyedQueue;
  readonly #services: Services;
  /** By Release: the follow-ups that were started. */
  readonly #started = new Map<string, string[]>();

  constructor(services: Services, onError: (key: string, error: unknown) => void) {
    this.#services = services;
    this.queue = new KeyedQueue(4, (key) => this.#look(key), onError);
  }

  start(): void {
    const { releases } = this.#services.cluster;
    const notice = ({ metadata, status: { followUps } }: Release, deleted: boolean): void => {
      if (deleted || !followUps) this.#started.delete(keyOf(metadata));
      else this.queue.addAfter(keyOf(metadata), followUps.some(isNotice) ? 0 : SBOM_MILLISECONDS);
    };
    releases.on('change', notice);
    for (const release of releases.all()) notice(release, false);
  }

  /** For a Release whose workflow is missing. */
  force({ metadata }: Release): void {
    this.#started.delete(keyOf(metadata));
    this.queue.add(keyOf(metadata));
  }

  workflowIdOf({ metadata, spec }: Release, followUp: string): string {
    return `${releaseWorkflowId(this.#services.settings.cluster, { ...metadata, name: spec.function }, spec.number)}/${followUp}`;
  }

  async #look(key: string): Promise<void> {
    const release = this.#services.cluster.releases.get(refOf(key));
    const { followUps } = release?.status ?? {};
    if (!release || !followUps) return;
    const fn = { namespace: release.metadata.namespace, name: release.spec.function };
    for (const name of followUps.filter((one) => !this.#started.get(key)?.includes(one)))
      await this.#services.workflows.start({
        type: WORKFLOW_TYPES.followUp,
        workflowId: this.workflowIdOf(release, name),
        args: [{ ...refOf(key), uid: release.metadata.uid }, name],
        fn,
        staticSummary: `${isNotice(name) ? 'A notice' : 'The SBOM'} of release ${release.spec.number} of ${keyOf(fn)}`,
      });
    this.#started.set(key, followUps);
  }
}
