import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import type { Release } from '../../../crds/release.ts';
import { kinds } from '../../../lib/kube/kinds.ts';
import { labels } from '../../../lib/kube/names.ts';
import { SBOM } from '../../../lib/notice/follow-ups.ts';
import { connect, getFunction } from '../cluster.ts';
import type { ClusterOptions } from '../options.ts';
import { storedLog } from '../pod-log.ts';

/** Prints the operator's copy of an image's SBOM, and waits for one that is being made. */
export async function sbom(name: string, options: ClusterOptions & { release?: number }): Promise<void> {
  const cluster = connect(options);
  const fn = await getFunction(cluster, name);
  const number = options.release ?? fn.status.serving;
  for (let round = 0; ; round++, await sleep(1000)) {
    const releases = await cluster.kube.list<Release>(kinds.release, cluster.namespace, {
      labelSelector: `${labels.function}=${name}`,
    });
    const { image } = releases.find(({ spec }) => spec.number === number)?.status ?? {};
    if (!image)
      throw new Error(`${number ? `release ${number} of ` : ''}${name} has no image; see funcflow history ${name}`);
    const sharing = releases.filter(({ status }) => status.image === image);
    for (const { spec } of sharing) {
      const stored = await storedLog(cluster, fn, 'sbom', spec.number);
      if (stored) return console.log(gunzipSync(Buffer.from(stored.data.log, 'base64')).toString().trimEnd());
    }
    if (!sharing.some(({ status }) => status.followUps?.includes(SBOM)))
      throw new Error(
        `the cluster has no SBOM of that image; if Funcflow built it, read the registry's with: cosign download sbom ${image}`,
      );
    if (round === 0) console.error('Waiting for the SBOM. It is made once no release is under way.');
  }
}
