import { isIPv6 } from 'node:net';
import { request } from 'undici';
import type { Ref } from '../../crds/metadata.ts';
import { keyOf } from '../kube/names.ts';
import type { Pod } from '../kube/objects.ts';
import { isReady } from '../kube/pods.ts';
import type { Store } from '../kube/store.ts';
import { ADMIN_PORT, type Report, type Reports } from './protocol.ts';

const ANSWER_MILLISECONDS = 2000;

export interface Survey {
  /** From every router that answered. */
  reports: Report[];
  routes: (string | undefined)[];
  /** False if a router that may have requests did not answer, or there is none. */
  isComplete: boolean;
}

/** Asks the routers about one Function, or about all that are active. One that is leaving may still have requests. */
export async function survey(routers: Store<Pod>, fn?: Ref): Promise<Survey> {
  const running = routers.all().filter(({ status }) => status.podIP && status.phase === 'Running');
  let isComplete = running.some(isReady);
  const answers = await Promise.all(
    running.map(async (pod) => {
      const { podIP = '' } = pod.status;
      const url = `http://${isIPv6(podIP) ? `[${podIP}]` : podIP}:${ADMIN_PORT}/reports${fn ? `/${keyOf(fn)}` : ''}`;
      try {
        const { body } = await request(url, { signal: AbortSignal.timeout(ANSWER_MILLISECONDS) });
        return [(await body.json()) as Reports];
      } catch (error) {
        // A process that is not there has no requests.
        if (isReady(pod) && (error as NodeJS.ErrnoException).code !== 'ECONNREFUSED') isComplete = false;
        return [];
      }
    }),
  );
  const all = answers.flat();
  return {
    reports: all.flatMap(({ reports }) => reports),
    routes: all.map(({ route }) => route),
    isComplete: isComplete && all.length > 0,
  };
}
