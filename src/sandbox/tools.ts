import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { cachePath, ensureToolset, fingerprint, prependPath, toolsetPath } from '../bootstrap/toolchain.js';
import { step } from './progress.ts';

const HOST_PACKAGES = [
  ...['ca-certificates', 'conntrack', 'curl', 'git', 'iproute2', 'iptables', 'mmdebstrap', 'openssh-client', 'socat'],
  ...['libseccomp2', 'libwrap0'], // for runc and sshd
];

// Unpacked into the cache, not installed: installing would start them on the host, and could displace Docker's.
const SERVER_PACKAGES = [
  'catatonit',
  'containerd',
  'containernetworking-plugins',
  'docker-registry',
  'openssh-server',
  'runc',
];

/** A file of one of the unpacked Debian packages. */
export function debianPath(...parts: string[]): string {
  return cachePath('tools', `debian-${fingerprint(SERVER_PACKAGES)}`, ...parts);
}

/** Runs a program with the sandbox's tools first on PATH. */
export const run = execa({ env: { PATH: toolsPath() }, stdin: 'ignore' });

export function toolsPath(): string {
  const conda = [toolsetPath('node'), toolsetPath('cluster')].map((prefix) => join(prefix, 'bin'));
  return prependPath([...conda, debianPath('usr/bin'), debianPath('usr/sbin')], `${process.env.PATH}:/usr/sbin:/sbin`);
}

export async function ensureTools(): Promise<void> {
  ensureToolset('node');
  ensureToolset('cluster');
  const missing = await missingHostPackages();
  if (missing.length === 0 && existsSync(debianPath())) return;
  await step('Fetching Debian packages', async () => {
    const apt = run({ env: { DEBIAN_FRONTEND: 'noninteractive' } });
    // An unrelated source may fail to update. If one that matters did, the next command says so.
    await apt({ reject: false })`apt-get update`;
    if (missing.length > 0) await apt`apt-get install --yes --no-install-recommends ${missing}`;
    if (!existsSync(debianPath())) await unpackServers();
  });
}

async function missingHostPackages(): Promise<string[]> {
  const format = '${db:Status-Status} ${Package}\n';
  const { stdout } = await run({ reject: false, lines: true })('dpkg-query', ['-W', '-f', format, ...HOST_PACKAGES]);
  return HOST_PACKAGES.filter((name) => !stdout.includes(`installed ${name}`));
}

async function unpackServers(): Promise<void> {
  const work = await mkdtemp(cachePath('tools', 'unpack-'));
  try {
    await run({ cwd: work })`apt-get download ${SERVER_PACKAGES}`;
    const archives = await readdir(work);
    await mkdir(join(work, 'root'));
    await Promise.all(archives.map((archive) => run({ cwd: work })`dpkg-deb --extract ${archive} root`));
    await rename(join(work, 'root'), debianPath());
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}
