// The warm builder, as the benchmark sees it: a Job and its pod that stay after a build.
import { existsSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GROUP } from '../../lib/kube/kinds.ts';
import { labels } from '../../lib/kube/names.ts';
import type { Cgroup } from '../../src/sandbox/host/cgroups.ts';
import type { KubeObject } from '../support/api.ts';
import { sandbox } from '../support/sandbox.ts';

export const isBuilder = ({ metadata }: KubeObject): boolean => metadata.labels?.[labels.role] === 'build';

/** Whether no builder is at work, and none is on its way out. */
export function areAtRest(jobs: KubeObject[], pods: KubeObject[]): boolean {
  const resting = jobs.filter(
    ({ metadata }) => !metadata.deletionTimestamp && metadata.annotations?.[`${GROUP}/busy`] === undefined,
  );
  const isOfResting = (pod: KubeObject) =>
    resting.some(({ metadata }) => metadata.uid === pod.metadata.ownerReferences?.[0]?.uid);
  return resting.length === jobs.length && pods.filter(isBuilder).every(isOfResting);
}

/** A pod's working set in MB, as the kubelet reckons it. The kubelet's own figure can be 15 s old. */
export function workingSet({ metadata }: KubeObject): number {
  const root = sandbox.readJson<Cgroup[]>('cgroups.json').find(({ controllers }) => /^$|\bmemory\b/.test(controllers));
  const [dir] = globSync(`${root?.dir}/kubepods/{,*/}pod${metadata.uid}`);
  if (!dir) throw new Error(`The pod ${metadata.name} has no cgroup.`);
  const read = (file: string) => readFileSync(join(dir, file), 'utf8');
  const [usage, inactive] = existsSync(join(dir, 'memory.current'))
    ? [read('memory.current'), /^inactive_file (\d+)/m]
    : [read('memory.usage_in_bytes'), /^total_inactive_file (\d+)/m];
  return (Number(usage) - Number(inactive.exec(read('memory.stat'))?.[1])) / 1e6;
}
