import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const ROOT = '/sys/fs/cgroup';
const KUBELET_CONTROLLERS = ['cpu', 'cpuset', 'memory', 'pids'];

export interface Cgroup {
  dir: string;
  /** The mount option of a v1 hierarchy, such as `cpu,cpuacct` or `name=systemd`. Empty on v2. */
  controllers: string;
}

/** The cgroups that a sandbox's own would go under: one on v2, and one for each hierarchy on v1. */
export function parentCgroups(): Cgroup[] {
  const memberships = readFileSync('/proc/self/cgroup', 'utf8')
    .trim()
    .split('\n')
    .map((line) => {
      const [, controllers = '', ...path] = line.split(':');
      return { controllers, path: path.join(':') };
    });
  if (existsSync(join(ROOT, 'cgroup.controllers'))) {
    const own = memberships.find(({ controllers }) => controllers === '');
    return [{ controllers: '', dir: delegatingAncestor(join(ROOT, own?.path ?? '/')) }];
  }
  const mounts = readFileSync('/proc/self/mountinfo', 'utf8')
    .split('\n')
    .filter((line) => line.includes(' - cgroup '))
    .map((line) => line.split(' '));
  return memberships.flatMap(({ controllers, path }) => {
    const mount = mounts.find((fields) => controllers !== '' && `${fields.at(-1)},`.includes(`,${controllers},`));
    const [, , , mountRoot, mountPoint] = mount ?? [];
    return mountRoot && mountPoint ? [{ controllers, dir: join(mountPoint, relative(mountRoot, path)) }] : [];
  });
}

/** On v2 a cgroup that holds processes cannot pass controllers on, so the nearest one that does is the parent. */
function delegatingAncestor(start: string): string {
  for (let dir = start; dir.startsWith(ROOT); dir = dirname(dir)) {
    const enabled = readFileSync(join(dir, 'cgroup.subtree_control'), 'utf8').split(/\s+/);
    if (KUBELET_CONTROLLERS.every((controller) => enabled.includes(controller))) return dir;
  }
  throw new Error(`no cgroup above this process delegates the controllers ${KUBELET_CONTROLLERS.join(', ')}`);
}

export function createCgroup({ dir, controllers }: Cgroup): void {
  mkdirSync(dir);
  if (!controllers.split(',').includes('cpuset')) return;
  // A new v1 cpuset is empty, and takes no process until it has CPUs and memory nodes.
  for (const file of ['cpuset.cpus', 'cpuset.mems']) {
    writeFileSync(join(dir, file), readFileSync(join(dirname(dir), file)));
  }
}

/** Throws while a process remains, so success also shows that all have ended. */
export function removeCgroup(dir: string): void {
  if (!existsSync(dir)) return;
  for (const entry of readdirSync(dir, { withFileTypes: true })) {
    if (entry.isDirectory()) removeCgroup(join(dir, entry.name));
  }
  rmdirSync(dir);
}
