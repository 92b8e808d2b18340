// Tells a server that listens where no request will reach it from one that is slow to start.

import { setTimeout as sleep } from 'node:timers/promises';
import type { V1PodTemplateSpec } from '@kubernetes/client-node';
import type { Kube } from '../kube/client.ts';
import type { ContainerStatus, Pod } from '../kube/objects.ts';
import { messageOf, type Problem } from '../support/errors.ts';
import { functionContainer } from './health.ts';
import { dialListeners, readListeners, type Listener } from './listeners.ts';
import { portOf } from './pod.ts';

/** Most pods are ready by then, and are never looked at. */
const FIRST_LOOK = 2000;
const TICK = 250;
/** How long a finding must last. A library that only tests whether a port is free has let go of it by the next look. */
const PATIENCE = { LoopbackOnly: TICK, WrongPort: 8000 };

const FIRST_EPHEMERAL_PORT = 32768;
/** What a process may open long before its server: debuggers, metrics and management, and embedded stores. */
const SIDE_PORTS = [
  ...[2345, 5005, 5678, 6060, 9229, 9230],
  ...[1099, 2019, 4317, 4318, 4369, 8778, 9010, 9090, 9091, 9100, 9102, 9404, 9464, 9779],
  ...[3306, 5432, 5701, 6379, 11211, 27017],
];

type ListeningProblem = Problem & { reason: keyof typeof PATIENCE };

export function listeningProblem(
  listeners: Listener[],
  template: V1PodTemplateSpec,
  ignored = SIDE_PORTS,
): ListeningProblem | undefined {
  const expected = portOf(template);
  const isLocal = (port: number): boolean => listeners.every((one) => one.port !== port || one.loopback);
  if (listeners.some(({ port }) => port === expected)) {
    const message = `the server listens on loopback only (localhost:${expected}), where no request can reach it; make it listen on 0.0.0.0`;
    return isLocal(expected) ? { reason: 'LoopbackOnly', message } : undefined;
  }

  const { startupProbe, readinessProbe, livenessProbe } = template.spec?.containers[0] ?? {};
  const probed = [readinessProbe, livenessProbe].map((one) => (one?.httpGet ?? one?.tcpSocket ?? one?.grpc)?.port);
  const others = [...new Set(listeners.map(({ port }) => port))]
    .filter((port) => port < FIRST_EPHEMERAL_PORT && !ignored.includes(port) && !probed.includes(port))
    .sort((a, b) => a - b)
    .slice(0, 5);
  if (startupProbe || others.length === 0) return undefined;
  const named = others.join(' or ');
  const andHost = others.every(isLocal) ? ' It also listens on loopback only; make it listen on 0.0.0.0.' : '';
  return {
    reason: 'WrongPort',
    message:
      `the server listens on port ${named}, not on ${expected}; make it listen on $PORT, or set deploy.port to ${named}.` +
      `${andHost} If it is only slow to open ${expected}, set deploy.probes.startup`,
  };
}

/** For a pod whose time is up, and whose server may be on what looked like a side port. */
export function lastListeningProblem(kube: Kube, { pod, template }: Starting): Promise<Problem | undefined> {
  if (hasSidecar(pod)) return Promise.resolve(undefined);
  return readListeners(kube, pod, AbortSignal.timeout(5000)).then(
    (listeners) => listeningProblem(listeners, template, []),
    () => undefined,
  );
}

/** A sidecar shares the pod's ports, and may pass requests on to loopback, as Knative's does. */
function hasSidecar({ status }: Pod): boolean {
  const { initContainerStatuses = [] } = status as { initContainerStatuses?: ContainerStatus[] };
  return Number(status.containerStatuses?.length) > 1 || initContainerStatuses.some(({ state }) => state?.running);
}

/** Watches one run of a container until it has a lasting problem, or `isStarting` turns false. */
async function watchRun(
  kube: Kube,
  { pod, template }: Starting,
  isStarting: () => boolean,
  signal: AbortSignal,
): Promise<Problem | undefined> {
  const started = Date.now();
  let hasCat = true;
  let suspect: { message: string; since: number } | undefined;
  for (let next = started + FIRST_LOOK; isStarting(); await sleep(TICK, undefined, { signal })) {
    if (Date.now() < next) continue;
    const limit = AbortSignal.any([signal, AbortSignal.timeout(5000)]);
    const look: Promise<Listener[]> = hasCat
      ? readListeners(kube, pod, limit)
      : dialListeners(kube, pod, portOf(template), limit);
    let problem: ListeningProblem | undefined;
    try {
      problem = listeningProblem(await look, template);
    } catch (error) {
      const said = messageOf(error);
      // The API server refuses, so this run is left to deploy.timeout.
      if (/server response: 40[03]|denied|forbidden/i.test(said)) next = Infinity;
      if (hasCat && /executable file.* not found/.test(said)) {
        hasCat = false;
        continue;
      }
    }
    const now = Date.now();
    if (problem?.message !== suspect?.message) suspect = problem && { message: problem.message, since: now };
    if (problem && suspect && now - suspect.since >= PATIENCE[problem.reason] && isStarting()) return problem;
    // The longer a start takes, the less often it is looked at.
    const pause = problem ? Math.min(PATIENCE[problem.reason], 2000) : Math.max(1000, (now - started) / 10);
    next = Math.max(next, now + pause);
  }
  return undefined;
}

export interface Starting {
  pod: Pod;
  template: V1PodTemplateSpec;
}

/** Ends only with a problem, or with the signal. `find` gives a pod that is not ready, while there is one. */
export async function awaitListeningProblem(
  kube: Kube,
  find: () => Starting | undefined,
  signal: AbortSignal,
): Promise<Starting & { problem: Problem }> {
  const runOf = (starting?: Starting): string | undefined => {
    const container = starting && !hasSidecar(starting.pod) ? functionContainer(starting.pod) : undefined;
    return container?.state?.running && `${starting?.pod.metadata.name} ${container.restartCount}`;
  };
  for (; ; await sleep(TICK, undefined, { signal })) {
    const starting = find();
    const run = runOf(starting);
    if (!starting || !run) continue;
    const problem = await watchRun(kube, starting, () => runOf(find()) === run, signal);
    if (problem) return { ...starting, problem };
  }
}
