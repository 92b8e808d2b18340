// A second node, in namespaces of its own inside the sandbox's. Killing it is like a machine losing power.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createCgroup } from '../host/cgroups.ts';
import type { Sandbox } from '../instance.ts';
import { SECOND_NODE } from '../network.ts';
import { waitUntil } from '../progress.ts';
import { run } from '../tools.ts';
import { podNetwork, writeConfig } from './configure.ts';
import { kubeProxyCommand } from './services.ts';

const { name, ip, gateway, podCidr } = SECOND_NODE;
const CGROUPS = '/sys/fs/cgroup';

/** Whoever starts this leaves the first node's network open as file 3. */
async function linkToFirstNode(): Promise<void> {
  const first = `/proc/${process.pid}/fd/3`;
  // The link of an earlier run lasts until the kernel has cleared that run's namespace away.
  await waitUntil('the link', () => run`ip link add uplink up type veth peer name ${name} netns ${first}`);
  await run`nsenter --net=${first} ip link set ${name} up`;
  await run`nsenter --net=${first} ip address add ${gateway}/30 dev ${name}`;
  await run`nsenter --net=${first} ip route add ${podCidr} via ${ip}`;
  await run`ip link set lo up`;
  await run`ip address add ${ip}/30 dev uplink`;
  await run`ip route add default via ${gateway}`;
  for (const setting of ['ipv4/ip_forward', 'bridge/bridge-nf-call-iptables'])
    writeFileSync(`/proc/sys/net/${setting}`, '1');
}

/** Each kubelet removes the pods' cgroups that it does not know, so this one gets a root of its own. */
function createCgroups(): void {
  const hierarchies = existsSync(join(CGROUPS, 'cgroup.controllers')) ? [''] : readdirSync(CGROUPS);
  for (const controllers of hierarchies) {
    const dir = join(CGROUPS, controllers, name);
    if (!existsSync(dir)) createCgroup({ dir, controllers });
  }
}

export async function runSecondNode(sandbox: Sandbox): Promise<void> {
  const own = (...parts: string[]): string => sandbox.path(name, ...parts);
  rmSync(own(), { recursive: true, force: true });
  mkdirSync(own('log'), { recursive: true });
  writeFileSync('/proc/sys/kernel/hostname', name);
  await run`mount --make-rshared /`;
  for (const folder of ['/run', '/var/lib']) await run`mount -t tmpfs -o mode=755 tmpfs ${folder}`;
  await run`mount --bind ${own('log')} /var/log`;
  await linkToFirstNode();
  createCgroups();

  const settings = readFileSync(sandbox.path('containerd.toml'), 'utf8');
  const moved = ['containerd', 'cni'].reduce(
    (text, folder) => text.replace(`"${sandbox.path(folder)}"`, `"${own(folder)}"`),
    settings,
  );
  writeConfig(sandbox, `${name}/containerd.toml`, moved);
  writeConfig(sandbox, `${name}/cni/pods.conflist`, podNetwork(podCidr));
  const keep = run({ stdout: 'inherit', stderr: 'inherit' });
  const [proxy, ...proxyFlags] = kubeProxyCommand(sandbox);
  await Promise.race([
    keep`containerd --config=${own('containerd.toml')}`,
    keep(proxy, proxyFlags),
    keep`kubelet --kubeconfig=${sandbox.path('super-admin.conf')} --config=${sandbox.path('kubelet.json')} --cgroup-root=/${name}
      --root-dir=${own('kubelet')} --cert-dir=${own('kubelet/pki')} --node-ip=${ip}`,
  ]);
}
