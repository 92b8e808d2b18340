import { LRUCache } from 'lru-cache';
import { tolerate, type Kube } from './client.ts';
import { kinds } from './kinds.ts';

/** Such as `1000680000/10000`. OpenShift refuses a pod whose user id is outside it. */
const RANGE_ANNOTATION = 'openshift.io/sa.scc.uid-range';

/** The user ids that a platform gives to its namespaces. */
export class AssignedUsers {
  readonly #ranges: LRUCache<string, string>;

  constructor(kube: Kube) {
    this.#ranges = new LRUCache({
      max: 1000,
      ttl: 30_000,
      fetchMethod: async (name) => {
        const namespace = await kube.get(kinds.namespace, { name }).catch(tolerate(403));
        return namespace?.metadata.annotations?.[RANGE_ANNOTATION] ?? '';
      },
    });
  }

  /** The one that its pods get by default. `undefined` where pods may choose. */
  async of(namespace: string): Promise<number | undefined> {
    return parseInt((await this.#ranges.fetch(namespace)) ?? '') || undefined;
  }
}
