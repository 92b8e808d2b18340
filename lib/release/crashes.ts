import type { FunctionStatus } from '../../crds/status.ts';
import type { KubeServices } from '../kube/services.ts';
import { podLog } from '../serving/pod-log.ts';
import { logExcerpt } from '../support/text.ts';
import { releaseInUse } from './readiness.ts';
import type { Situation } from './situation.ts';

/** The serving release's newest crash, with its cause. One that the status does not have yet also leaves an Event. */
export async function lastCrashOf(
  services: KubeServices,
  { fn, releases, health }: Situation,
): Promise<FunctionStatus['lastCrash']> {
  const serving = releaseInUse(releases);
  const known = fn.status.lastCrash?.release === serving?.spec.number ? fn.status.lastCrash : undefined;
  const crash = health[serving?.spec.number ?? 0]?.lastCrash;
  if (!serving || !crash || (known && known.at >= crash.at)) return known;
  const pod = services.cluster.pods.get({ namespace: fn.metadata.namespace, name: crash.pod });
  const log = pod ? await podLog(services, fn, serving, pod) : '';
  const message = `the container ${crash.how}\n${logExcerpt(log)}`.trim();
  const { number } = serving.spec;
  await services.events.record(fn, {
    type: 'Warning',
    reason: 'Crashed',
    message: `Release ${number}, pod ${crash.pod}: ${message}`,
  });
  return { release: number, pod: crash.pod, at: crash.at, message };
}
