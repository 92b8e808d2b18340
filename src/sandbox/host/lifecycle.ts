import { spawn } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cachePath, fingerprint } from '../../bootstrap/toolchain.js';
import { daemonCommand, type Sandbox } from '../instance.ts';
import { waitUntil } from '../progress.ts';
import { run, toolsPath } from '../tools.ts';
import { createCgroup, parentCgroups, removeCgroup, type Cgroup } from './cgroups.ts';

/** Starts the sandbox's processes, which outlive this one, and waits until the cluster can run pods. */
export async function boot(sandbox: Sandbox): Promise<void> {
  await remove(sandbox);
  // It holds the cluster's keys.
  mkdirSync(sandbox.dir, { recursive: true, mode: 0o700 });
  mkdirSync(sandbox.path('log'));
  const name = `funcflow-${sandbox.name}-${fingerprint(sandbox.dir)}`;
  const cgroups = parentCgroups().map((parent) => ({ ...parent, dir: join(parent.dir, name) }));
  sandbox.writeJson('cgroups.json', cgroups);
  for (const cgroup of cgroups) {
    removeCgroup(cgroup.dir);
    createCgroup(cgroup);
  }

  const logFile = sandbox.path('log/sandbox.log');
  const log = openSync(logFile, 'a');
  const [program, ...args] = daemonCommand('gateway', sandbox);
  const env = { ...process.env, PATH: toolsPath(), FUNCFLOW_CACHE: cachePath() };
  const gateway = spawn(program, args, { cwd: sandbox.dir, env, detached: true, stdio: ['ignore', log, log] });
  gateway.unref();
  closeSync(log);

  // The node has deadlines of its own, and exits when it misses one.
  while (!existsSync(sandbox.path('ready'))) {
    if (gateway.exitCode !== null || gateway.signalCode !== null) {
      const lastLines = readFileSync(logFile, 'utf8').trim().split('\n').slice(-10).join('\n');
      throw new Error(`The cluster did not start. Its logs are in ${sandbox.path('log')}.\n${lastLines}`);
    }
    await sleep(100);
  }
}

/** Removes a sandbox, running or not. Its processes and mounts all end with its PID and mount namespaces. */
export async function remove(sandbox: Sandbox): Promise<void> {
  const state = sandbox.liveState();
  if (state) process.kill(state.gatewayPid, 'SIGKILL');
  if (existsSync(sandbox.path('cgroups.json'))) {
    const cgroups = sandbox.readJson<Cgroup[]>('cgroups.json');
    await waitUntil("the sandbox's processes to end", () => cgroups.forEach(({ dir }) => removeCgroup(dir)), 60);
  }
  await run`rm -rf --one-file-system ${sandbox.dir}`;
}
