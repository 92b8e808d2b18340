import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, services, system } from '../support/index.ts';
import { killAll, operatorPod, processesOf, wipeTemporal, withWatchesCut } from '../support/operator.ts';
import { routerPods } from '../support/routing.ts';
import type { Fleet, Pick } from './fleet.ts';

export async function crash(container: 'operator' | 'temporal', kill: (processes: number[]) => unknown = killAll) {
  const running = async () => {
    const found = await processesOf(container);
    return found.length > 0 && found;
  };
  const processes = await eventually(running, { timeout: 15_000 }).catch(() => false as const);
  if (!processes) return false;
  await kill(processes);
  // The kubelet's pause between restarts doubles each time, and a new pod starts that count again.
  const { metadata, status } = await operatorPod();
  const restarted = [...status.containerStatuses, ...status.initContainerStatuses].some(
    ({ name, restartCount }: any) => name === container && restartCount > 0,
  );
  if (restarted) await replacePod(metadata.name);
}

async function replacePod(name: string) {
  await eventually(() => system.delete('Pod', name, { gracePeriodSeconds: 2 }));
}

async function outage(service: 'registry' | 'git') {
  await services.kill(service);
  await services.stop(service);
  await sleep(1500);
  await services.start(service);
}

/** Starts a warm build, and strikes at some moment from its start to its end. */
async function duringBuild(fleet: Fleet, pick: Pick, strike: (pod: any) => Promise<unknown>) {
  const member = fleet.building.find(({ exists }) => exists);
  if (!member) return false;
  await fleet.commit(member, 'good');
  const isBuilding = async () => (await fleet.ns.get('Function', member.name)).status.phase === 'Building';
  const find = async () =>
    (await isBuilding()) &&
    ((await fleet.ns.list('Pod', `funcflow.dev/role=build,funcflow.dev/function=${member.name}`)).find(
      ({ metadata }) => !metadata.deletionTimestamp,
    ) ??
      false);
  const pod = await eventually(find, { timeout: 15_000 }).catch(() => undefined);
  if (!pod) return false;
  await sleep(pick([0, 200, 1000, 1800, 2000, 2200, 2500]));
  return strike(pod);
}

async function killRouter(fleet: Fleet, pick: Pick) {
  const pod = pick(await eventually(routerPods));
  const processes = await processesOf('router', pod);
  if (processes.length === 0) return false;
  fleet.routerKilledAt = Date.now();
  killAll(processes);
  await replacePod(pod.metadata.name);
}

/** Each returns `false` if it found nothing to break, and then does not count. */
export function faultsFor(fleet: Fleet, pick: Pick): Record<string, () => Promise<unknown>> {
  return {
    'kill the operator': () => crash('operator'),
    'kill Temporal': () => crash('temporal'),
    'wipe Temporal': () => crash('temporal', wipeTemporal),
    'kill the API server': () => services.kill('apiserver'),
    'kill the registry': () => outage('registry'),
    'kill the git server': () => outage('git'),
    'cut the watches': () => withWatchesCut(pick(['reset', 'silence']), () => fleet.change().then(() => sleep(1500))),
    'evict a builder': () => duringBuild(fleet, pick, (pod) => fleet.ns.evict(pod.metadata.name)),
    'kill the operator in a build': () => duringBuild(fleet, pick, () => crash('operator')),
    'kill a router': () => killRouter(fleet, pick),
  };
}
