// The warm builder, as the benchmark sees it: a Job and its pod that stay after a build.
import { existsSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { request } from 'undici';
import { labels } from '../../lib/kube/names.ts';
import type { Cgroup } from '../../src/sandbox/host/cgroups.ts';
import { REGISTRY } from '../../src/sandbox/network.ts';
import type { KubeObject } from '../support/api.ts';
import { sandbox } from '../support/sandbox.ts';

export const isBuilder = ({ metadata }: KubeObject): boolean => metadata.labels?.[labels.role] === 'build';

/** Whether a builder has done what it does after a build, which ends with its cache. */
export async function hasSavedCache({ metadata }: KubeObject, releases: KubeObject[]): Promise<boolean> {
  const name = metadata.labels[labels.function];
  const own = releases.filter(({ spec }) => spec.function === name).sort((a, b) => b.spec.number - a.spec.number);
  const tag = own[0]?.status.cache;
  const url = `http://${REGISTRY}/v2/functions/${metadata.namespace}/${name}/tags/list`;
  return !tag || (await (await request(url)).body.text()).includes(tag);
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
