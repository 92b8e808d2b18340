import { setTimeout as sleep } from 'node:timers/promises';
import { kinds } from '../../../lib/kube/kinds.ts';
import { labels } from '../../../lib/kube/names.ts';
import { connect, getFunction } from '../cluster.ts';
import type { ClusterOptions, WaitOptions } from '../options.ts';

export async function deleteFunction(name: string, options: ClusterOptions & WaitOptions): Promise<void> {
  const cluster = connect(options);
  const { metadata } = await getFunction(cluster, name);
  const parent = metadata.labels?.[labels.previewOf];
  if (parent) console.error(`warning: ${parent} makes this preview again for as long as its branch exists`);
  await cluster.kube.delete(kinds.function, metadata);
  const deadline = Date.now() + (options.timeout ?? Infinity);
  while (options.wait && (await cluster.kube.get(kinds.function, metadata))?.metadata.uid === metadata.uid) {
    if (Date.now() > deadline) throw new Error(`${name} is still being deleted; check that the operator is running`);
    await sleep(200);
  }
  console.log(`${name} deleted`);
}
