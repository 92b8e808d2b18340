import { setTimeout as sleep } from 'node:timers/promises';
import { attestImage } from '../lib/build/attest/attest.ts';
import type { Cluster } from '../lib/kube/cluster.ts';
import { SBOM } from '../lib/notice/follow-ups.ts';
import { FairSlots } from '../lib/support/fair-slots.ts';
import type { Subject } from '../lib/temporal/protocol.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { Services } from './services.ts';
import { readSubject } from './step.ts';

/** A scan takes a core for some seconds, so it waits until no release has needed one for a while, but not for ever. */
const QUIET_MILLISECONDS = 3000;
const PATIENCE_MILLISECONDS = 5 * 60_000;
const WAITING_STEPS = ['approve', 'canary', 'bake'];

const scans = new FairSlots(1);

function isQuiet({ releases }: Cluster): boolean {
  return releases.all().every(({ status: { finishedAt, stepStartedAt, attempts, step = '' } }) => {
    const isAtRest = finishedAt ?? attempts ?? WAITING_STEPS.includes(step);
    return isAtRest && Date.now() - Date.parse(finishedAt ?? stepStartedAt ?? '') > QUIET_MILLISECONDS;
  });
}

/** Gives a built image its SBOM and its provenance. */
export function attest(services: Services, subject: Subject): Promise<string> {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  const isWanted = (): boolean => services.cluster.releases.get(subject)?.metadata.uid === subject.uid;
  return withHeartbeat((signal) =>
    scans.run(subject.namespace, signal, async () => {
      while (isWanted() && !isQuiet(services.cluster) && Date.now() < deadline) await sleep(500, undefined, { signal });
      const { fn, release } = (await readSubject(services, subject)) ?? {};
      if (!fn || !release?.status.followUps?.includes(SBOM)) return 'No longer wanted';
      return attestImage(services, { fn, release, signal });
    }),
  );
}
