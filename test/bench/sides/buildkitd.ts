import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { BASE_REGISTRY, REGISTRY } from '../../../src/sandbox/network.ts';
import { debianPath } from '../../../src/sandbox/tools.ts';
import { eventually } from '../../support/eventually.ts';
import { env, run, sandbox } from '../../support/sandbox.ts';

/** A running BuildKit daemon. */
export interface Buildkitd {
  /** Runs `buildctl`, and returns its progress log. */
  buildctl(...args: string[]): Promise<string>;
  stop(): Promise<void>;
}

function configFor(dir: string): string {
  return stringify({
    root: join(dir, 'state'),
    grpc: { address: [`unix://${dir}/sock`] },
    otel: { socketPath: join(dir, 'otel') },
    cdi: { disabled: true },
    worker: {
      // With no collection, it loses no cache however full the host's disk is.
      oci: { binary: debianPath('usr/sbin/runc'), snapshotter: 'overlayfs', networkMode: 'host', gc: false },
      containerd: { enabled: false },
    },
    registry: { [REGISTRY]: { http: true }, [BASE_REGISTRY]: { http: true } },
  });
}

async function childOf(pid: number | undefined): Promise<number> {
  return parseInt(await readFile(`/proc/${pid}/task/${pid}/children`, 'utf8').catch(() => ''));
}

/** Starts the daemon with an empty disk. It runs in the node's namespaces, so its mounts and cgroups go with the sandbox. */
export async function startBuildkitd(programs: string): Promise<Buildkitd> {
  const dir = await mkdtemp(sandbox.path('buildkit-'));
  const config = join(dir, 'buildkitd.toml');
  await writeFile(config, configFor(dir));
  // Only the child of unshare is in the new namespaces of processes and cgroups.
  const enter = [
    'nsenter',
    `--target=${await childOf(sandbox.assertRunning().nodePid)}`,
    '--net',
    '--mount',
    '--pid',
    '--cgroup',
  ];
  const daemon = run([...enter, join(programs, 'buildkitd'), `--config=${config}`], {
    reject: false,
    env: { PATH: `${debianPath('usr/sbin')}:${env.PATH}` },
  });

  const buildctl = async (...args: string[]) =>
    (await run([join(programs, 'buildctl'), `--addr=unix://${dir}/sock`, ...args])).stderr;
  async function stop(): Promise<void> {
    // nsenter passes no signal on to its child.
    const child = await childOf(daemon.pid);
    if (child) process.kill(child);
    await daemon;
    await rm(dir, { recursive: true, force: true });
  }

  try {
    await eventually(() => buildctl('debug', 'workers').then(() => true));
  } catch (cause) {
    await stop();
    throw new Error(`buildkitd did not start.\n${(await daemon).stderr}`, { cause });
  }
  return { buildctl, stop };
}
