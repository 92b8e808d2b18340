import { accessSync, constants, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { cachePath } from '../../bootstrap/toolchain.js';
import type { Sandbox } from '../instance.ts';
import { run } from '../tools.ts';
import { parentCgroups } from './cgroups.ts';

const MAX_SOCKET_PATH = 107;

/** Refuses, before anything is installed or started, a host that cannot run the sandbox. */
export async function checkHost(sandbox: Sandbox): Promise<void> {
  try {
    await findObstacle(sandbox);
  } catch (cause) {
    throw new Error(
      `The sandbox cannot run on this host: ${(cause as Error).message}.\n` +
        'To use an existing cluster instead, build and push the image of deploy/Dockerfile, then run:\n' +
        '  helm install funcflow deploy/chart -n funcflow-system --create-namespace \\\n' +
        '    --set image.repository=IMAGE --set registry=REGISTRY',
      { cause },
    );
  }
}

async function findObstacle(sandbox: Sandbox): Promise<void> {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new Error(`it needs Linux on x86-64, and this is ${process.platform} on ${process.arch}`);
  }
  if (process.getuid?.() !== 0) throw new Error('it needs root, to make namespaces and run a kubelet');
  if (Buffer.byteLength(sandbox.controlSocket) > MAX_SOCKET_PATH || /^\/(run|var\/l(ib|og))\//.test(sandbox.dir)) {
    throw new Error(`it cannot live in ${sandbox.dir}: set FUNCFLOW_CACHE to a short path outside /run and /var`);
  }
  await mustRun('it needs apt', ['apt-get', '--version']);
  await mustRun('it may not make namespaces', ['unshare', '--net', '--pid', '--mount', '--cgroup', '--fork', 'true']);
  for (const { dir } of parentCgroups()) accessSync(dir, constants.W_OK);

  mkdirSync(cachePath(), { recursive: true });
  const probe = mkdtempSync(cachePath('overlay-'));
  const script = 'cd "$0" && mkdir l u w m && mount -t overlay -o lowerdir=l,upperdir=u,workdir=w overlay m';
  try {
    await mustRun(`overlayfs does not work in ${cachePath()}`, ['unshare', '--mount', 'sh', '-c', script, probe]);
  } finally {
    rmSync(probe, { recursive: true, force: true });
  }
}

async function mustRun(obstacle: string, [program, ...args]: [string, ...string[]]): Promise<void> {
  const { failed, stderr } = await run(program, args, { reject: false });
  if (failed) throw new Error(stderr ? `${obstacle} (${stderr.split('\n')[0]})` : obstacle);
}
