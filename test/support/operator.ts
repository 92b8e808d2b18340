import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from './eventually.ts';
import { system } from './index.ts';
import { call, runInCluster } from './sandbox.ts';

const SELECTOR = 'app.kubernetes.io/name=funcflow';

export async function operatorPod(): Promise<any> {
  return eventually(
    async () =>
      (await system.list('Pod', SELECTOR)).find(
        ({ metadata, status }) => !metadata.deletionTimestamp && status.podIP,
      ) ?? false,
  );
}

export async function readiness() {
  return call(`http://${(await operatorPod()).status.podIP}:8081/readyz`, { timeout: 2000 });
}

export function operatorIsReady() {
  return eventually(async () => expect200(await readiness()), { timeout: 180_000, interval: 250 });
}

function expect200({ status, body }: { status: number; body: string }) {
  if (status !== 200) throw new Error(`The operator is not ready: ${body}`);
}

/** Deletes the operator's pod, and waits until it is gone. */
export async function deleteOperatorPod() {
  const { name } = (await operatorPod()).metadata;
  await system.delete('Pod', name);
  await eventually(async () => !(await system.find('Pod', name)));
}

/** The host's ids of the processes in one of an operator pod's containers. */
export async function processesOf(container: 'operator' | 'temporal' | 'router', pod?: any): Promise<number[]> {
  const { status } = pod ?? (await operatorPod());
  const all = [...(status.containerStatuses ?? []), ...(status.initContainerStatuses ?? [])];
  const id = all.find(({ name, state }) => name === container && state.running)?.containerID.split('//')[1];
  const cgroupOf = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cgroup`, 'utf8');
    } catch {
      return '';
    }
  };
  return id
    ? readdirSync('/proc')
        .filter((pid) => /^\d+$/.test(pid) && cgroupOf(pid).includes(id))
        .map(Number)
    : [];
}

/** Deletes the embedded Temporal's database and kills it, so that it comes back empty. */
export async function wipeTemporal(processes: number[]) {
  const [claim] = await eventually(() => system.list('PersistentVolumeClaim'));
  const { path } = (await eventually(() => system.get('PersistentVolume', claim.spec.volumeName))).spec.hostPath;
  process.kill(processes[0], 'SIGSTOP');
  const files = readdirSync(path);
  for (const file of files) rmSync(join(path, file));
  killAll(processes);
  if (!files.includes('temporal.db')) throw new Error(`Temporal's database was not in ${path}.`);
}

export function killAll(processes: number[]) {
  for (const pid of processes) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // A git or crane that had just ended.
    }
  }
}

/** Cuts the operator off from the API server while the work runs: with resets, or in silence. */
export async function withWatchesCut(how: 'reset' | 'silence', work: () => Promise<unknown>) {
  const target = how === 'reset' ? ['REJECT', '--reject-with', 'tcp-reset'] : ['DROP'];
  const rule = ['INPUT', '-s', (await operatorPod()).status.podIP, '-p', 'tcp', '--dport', '6443', '-j', ...target];
  await runInCluster(['iptables', '-w', '-I', ...rule]);
  try {
    await work();
  } finally {
    await runInCluster(['iptables', '-w', '-D', ...rule]);
  }
}
