import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Cgroup } from '../host/cgroups.ts';
import type { Sandbox } from '../instance.ts';
import { NODE_IP, POD_CIDR, SERVICE_CIDR } from '../network.ts';
import { run } from '../tools.ts';

const CGROUP_ROOT = '/sys/fs/cgroup';

// No namespace covers these, and the kubelet writes any that differs. It is shown files that already agree.
const KUBELET_SYSCTLS = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};

/** Furnishes the new namespaces. Nothing here is visible from the host. */
export async function isolate(sandbox: Sandbox): Promise<void> {
  writeFileSync('/proc/sys/kernel/hostname', 'sandbox');
  await run`mount --make-rshared /`;
  await run`mount -t sysfs sysfs /sys`;
  for (const folder of ['/run', '/var/lib']) await run`mount -t tmpfs -o mode=755 tmpfs ${folder}`;
  await run`mount --bind ${sandbox.path('log')} /var/log`;
  await mountCgroups(sandbox.readJson<Cgroup[]>('cgroups.json'));
  for (const [key, value] of Object.entries(KUBELET_SYSCTLS)) {
    if (existsSync(`/proc/sys/${key}`)) await cover(sandbox, `/proc/sys/${key}`, `${value}\n`);
  }
  await createNetwork();
  const search = 'default.svc.cluster.local svc.cluster.local cluster.local';
  await cover(sandbox, '/etc/resolv.conf', `nameserver ${NODE_IP}\nsearch ${search}\noptions ndots:5\n`);
  await cover(sandbox, '/etc/nsswitch.conf', 'passwd: files\ngroup: files\nhosts: files dns\n');
}

/** Shows other content in place of one of the host's files, and keeps it in the sandbox's `etc` folder. */
export async function cover(sandbox: Sandbox, file: string, content: string): Promise<void> {
  const copy = sandbox.path('etc', basename(file));
  mkdirSync(sandbox.path('etc'), { recursive: true });
  writeFileSync(copy, content);
  // systemd's resolv.conf is a link into /run, which is now empty.
  const { stdout: target } = await run`realpath --canonicalize-missing ${file}`;
  if (target.startsWith('/run/')) await run`install -D /dev/null ${target}`;
  await run`mount --bind ${copy} ${target}`;
}

async function mountCgroups(cgroups: Cgroup[]): Promise<void> {
  if (cgroups.some(({ controllers }) => controllers === '')) return mountCgroupV2();
  await run`mount -t tmpfs tmpfs ${CGROUP_ROOT}`;
  for (const { controllers } of cgroups) {
    const name = controllers.replace('name=', '');
    const options = name === controllers ? controllers : `none,${controllers}`;
    await run`mount -t cgroup -o ${`X-mount.mkdir,${options}`} cgroup ${join(CGROUP_ROOT, name)}`;
    if (name.includes(',')) for (const alias of name.split(',')) symlinkSync(name, join(CGROUP_ROOT, alias));
  }
}

async function mountCgroupV2(): Promise<void> {
  await run`mount -t cgroup2 cgroup2 ${CGROUP_ROOT}`;
  // The root must hold no process before it can pass controllers on to the pods' cgroups.
  mkdirSync(join(CGROUP_ROOT, 'node'));
  for (const pid of [1, process.pid]) writeFileSync(join(CGROUP_ROOT, 'node/cgroup.procs'), String(pid));
  for (const controller of readFileSync(join(CGROUP_ROOT, 'cgroup.controllers'), 'utf8').trim().split(' ')) {
    writeFileSync(join(CGROUP_ROOT, 'cgroup.subtree_control'), `+${controller}`);
  }
}

/** One bridge, with no default route and no link to the host. */
async function createNetwork(): Promise<void> {
  await run`ip link set lo up`;
  // A fixed address, or the bridge would take a pod's and change it when that pod ends.
  await run`ip link add pods address 02:00:0a:f4:00:01 up type bridge`;
  await run`ip address add ${POD_CIDR.replace(/^[^/]+/, NODE_IP)} dev pods`;
  await run`ip route add ${SERVICE_CIDR} dev pods`;
  writeFileSync('/proc/sys/net/ipv4/ip_forward', '1');
  const bridgeFilter = '/proc/sys/net/bridge/bridge-nf-call-iptables';
  if (!existsSync(bridgeFilter)) throw new Error('Services need a kernel module: run `modprobe br_netfilter`.');
  writeFileSync(bridgeFilter, '1');
}
