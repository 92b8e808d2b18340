// Boots Debian's kernel under qemu's software emulation, with this host's files as its root, and runs `npm start` there.
import { globSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { cachePath } from '../../src/bootstrap/toolchain.js';
import { packagePath } from '../../src/bootstrap/package.ts';
import { tempFolder } from '../support/mocks.ts';

const HOST_PACKAGES = ['qemu-system-x86', 'busybox-static', 'cpio', 'kmod'];
const BOOT_MODULES = ['virtio_pci', '9pnet_virtio', '9p', 'overlay'];
const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** The host's files are read-only, and what the guest writes stays in its memory. */
const INIT = `#!/bin/busybox sh
/bin/busybox --install /bin
for module in $(cat /modules/order); do insmod /modules/$module; done
mkdir /host /changes /new
mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=512000,cache=loose host /host
mount -t tmpfs tmpfs /changes && mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work overlay /new
cp /start /new/start
exec switch_root /new /bin/sh /start`;

function startScript(kernel: string, version: string): string {
  const passedOn = Object.entries(process.env).filter(([name]) => /^(PATH|HOME|FUNCFLOW_CACHE|\w*CERT\w*)$/.test(name));
  return `export FUNCFLOW_SLOWNESS=20 ${passedOn.map(([name, value]) => `${name}=${quoted(value!)}`).join(' ')}
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev; mount -t tmpfs tmpfs /run
mkdir -p /dev/pts /dev/shm /lib/modules; mount -t devpts devpts /dev/pts; ln -s /proc/self/fd /dev/fd
ln -s ${kernel}/lib/modules/${version} /lib/modules/${version}
modprobe -a virtio_net br_netfilter
ip link set lo up; ip link set eth0 up; ip address add 10.0.2.15/24 dev eth0; ip route add default via 10.0.2.2
rm /etc/resolv.conf; echo nameserver 10.0.2.3 >/etc/resolv.conf
# As systemd leaves it: controllers are passed on, and a shell is in a leaf.
mount -t cgroup2 cgroup2 /sys/fs/cgroup; mkdir /sys/fs/cgroup/shell; echo $$ >/sys/fs/cgroup/shell/cgroup.procs
echo +cpu +cpuset +io +memory +pids >/sys/fs/cgroup/cgroup.subtree_control
# An overlay cannot lie on another, so the cache gets a file system of its own.
cache=${quoted(cachePath())}
mkdir /run/cache; mount --bind "$cache" /run/cache; mount -t tmpfs -o size=80% tmpfs "$cache"
mkdir "$cache/tools" "$cache/layers"; mount --bind /run/cache/tools "$cache/tools"
for layer in pause static debian buildah node-24 temporal operator; do cp -a /run/cache/layers/$layer* "$cache/layers"; done
echo "cgroups: $(stat -fc %T /sys/fs/cgroup)"
cd ${quoted(packagePath())}
npm start </dev/null 2>&1 | cat
tail -n 8 "$cache"/sandboxes/default/log/kubelet.log | cut -c1-300
npm stop </dev/null 2>&1 | cat
echo o >/proc/sysrq-trigger; read -r never`;
}

async function fetchKernel(dir: string) {
  const here = execa({ cwd: dir });
  const [name] = /linux-image-\d\S+/.exec((await here`apt-cache depends linux-image-amd64`).stdout)!;
  await here`apt-get download ${name}`;
  await here`dpkg-deb --extract ${globSync('*.deb', { cwd: dir })} kernel`;
  const [folder, version] = [join(dir, 'kernel'), name.replace('linux-image-', '')];
  await here`depmod --basedir ${folder} ${version}`;
  return { folder, version };
}

async function makeInitialDisk(dir: string, { folder, version }: { folder: string; version: string }) {
  const root = join(dir, 'initial');
  for (const name of ['bin', 'modules']) mkdirSync(join(root, name), { recursive: true });
  const { stdout } = await execa`modprobe -a --show-depends -d ${folder} -S ${version} ${BOOT_MODULES}`;
  const modules = [...new Set(stdout.match(/\S+\.ko/g))];
  await execa`cp ${modules} ${join(root, 'modules')}`;
  await execa`cp /bin/busybox ${join(root, 'bin')}`;
  writeFileSync(join(root, 'modules/order'), modules.map((file) => basename(file)).join('\n'));
  writeFileSync(join(root, 'init'), INIT, { mode: 0o755 });
  writeFileSync(join(root, 'start'), startScript(folder, version));
  await execa({ cwd: root, shell: true })`find . | cpio --quiet -o -H newc >../initrd`;
}

test("`npm start`'s example answers on a host with cgroup v2", { timeout: 3 * 3_600_000 }, async () => {
  await execa`apt-get install --yes --no-install-recommends ${HOST_PACKAGES}`;
  const dir = tempFolder();
  const kernel = await fetchKernel(dir);
  await makeInitialDisk(dir, kernel);
  const { stdout } = await execa({ stdin: 'ignore', stdout: ['pipe', 'inherit'] })`qemu-system-x86_64
    -accel tcg,thread=multi,tb-size=2048 -cpu Nehalem -smp 2 -m 12G -nographic -no-reboot
    -kernel ${kernel.folder}/boot/vmlinuz-${kernel.version} -initrd ${dir}/initrd
    -append ${'console=ttyS0 quiet panic=-1 mitigations=off'} -nic user,model=virtio-net-pci
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap`;
  expect(stdout).toContain('cgroups: cgroup2fs');
  expect(stdout).toContain('answers: {"message":"Hello, world!"}');
  expect(stdout).toContain('is down');
});
