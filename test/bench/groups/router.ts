// The request path: waking, the router's own cost, and a crowd that sleeps.
import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { stringify } from 'yaml';
import { IMAGES } from '../../../src/sandbox/images/names.ts';
import { api } from '../../support/api.ts';
import { eventually } from '../../support/eventually.ts';
import { run } from '../../support/sandbox.ts';
import { podSpecOf, rollOut } from '../bare.ts';
import { History } from '../builds/history.ts';
import { isReady, startServing, system } from '../funcflow.ts';
import { repeat, timed, type Context, type Group } from '../group.ts';
import { appendFolder, prebuild, repositoryOf, withFolder } from '../images.ts';
import { serving } from '../observe.ts';
import { go } from '../projects/go.ts';
import { node } from '../projects/node.ts';
import type { Project } from '../projects/project.ts';
import { withWorkspace, type Workspace } from '../workspace.ts';
import { resourceVersions } from './rest.ts';

const WAKES = 9;
const SLEEPY = { autoscale: { min: 0, max: 1, idleAfter: '1s' } };

const routers = () => system.list('Pod', 'app.kubernetes.io/name=funcflow-router');
const addressOf = (space: Workspace, name: string) => space.get('Service', name)!.spec.clusterIP;

async function untilNoPods(space: Workspace, phase: number): Promise<void> {
  await space.until(() => space.all('Deployment').every(({ spec }) => spec.replicas === 0));
  await space.settle(phase);
}

/** One request, which the router holds. */
async function timeWake(space: Workspace, name: string, phase: number): Promise<number> {
  await untilNoPods(space, phase);
  return timed(async () => {
    const { statusCode, body } = await request(`http://${addressOf(space, name)}/`, { reset: true });
    if (statusCode !== 200) throw new Error(`A wake was answered with ${statusCode}: ${await body.text()}`);
    await body.dump();
  });
}

async function wakes({ runs, report }: Context, space: Workspace, project: Project): Promise<number[]> {
  const change = await (await History.create(space, project)).commit('first');
  await startServing(space, 'sleeper', change);
  await rollOut(space, 'bare', podSpecOf(space, 'sleeper'), space.get('Function', 'sleeper')!.status.image);
  await serving(space, 'bare', change.version);
  const scale = (replicas: number) =>
    api(
      'PATCH',
      `/apis/apps/v1/namespaces/${space.ns.name}/deployments/bare/scale`,
      { spec: { replicas } },
      'application/merge-patch+json',
    );
  await scale(0);
  await space.ns.patch('Function', 'sleeper', { spec: { deploy: SLEEPY } });
  const pairs = await repeat(runs(WAKES), async (turn) => {
    const ours = await timeWake(space, 'sleeper', turn / runs(WAKES));
    await untilNoPods(space, turn / runs(WAKES));
    const bare = await timed(() => scale(1).then(() => serving(space, 'bare', change.version)));
    await scale(0);
    return { ours, bare };
  });
  const samples = pairs.map(({ ours }) => ours);
  const baseline = { name: 'bare Deployment', samples: pairs.map(({ bare }) => bare) };
  report({
    work: `${project.title}, asleep: to its answer`,
    samples,
    baseline,
    target: { kind: 'faster', value: 1.5 },
  });
  return samples;
}

/** Requests a second on 32 connections, and the median in milliseconds on one. */
async function load(program: string, url: string): Promise<{ rate: number; median: number }> {
  const wrk = async (connections: number, seconds: number) => {
    const { stdout } = await run([program, '-t1', `-c${connections}`, `-d${seconds}s`, '--latency', url]);
    if (/Non-2xx|Socket errors/.test(stdout)) throw new Error(`Requests to ${url} failed.\n${stdout}`);
    return stdout;
  };
  const rate = Number(/Requests\/sec: +([\d.]+)/.exec(await wrk(32, 3))?.[1]);
  const [, amount, unit] = /50% +([\d.]+)(us|ms)/.exec(await wrk(1, 1)) ?? [];
  return { rate, median: Number(amount) / (unit === 'us' ? 1000 : 1) };
}

/** Starts Traefik in a pod with a router's resources and restrictions, and returns its address. */
async function startTraefik(space: Workspace, program: string, pod: string, dir: string): Promise<string> {
  const [folder, image] = [join(dir, 'traefik'), `${repositoryOf(space, 'traefik')}:1`];
  const routes = {
    routers: { all: { rule: 'PathPrefix(`/`)', service: 'pod' } },
    services: { pod: { loadBalancer: { servers: [{ url: pod }] } } },
  };
  await mkdir(folder);
  await copyFile(program, join(folder, 'traefik'));
  await writeFile(join(folder, 'routes.yaml'), stringify({ http: routes }));
  await appendFolder(IMAGES.node, folder, image);
  const command = [
    '/app/traefik',
    '--entrypoints.web.address=:8080',
    '--providers.file.filename=/app/routes.yaml',
    '--global.checknewversion=false',
  ];
  const { containers, securityContext } = (await routers())[0].spec;
  const { resources, securityContext: own } = containers[0];
  const container = { name: 'traefik', image, command, resources, securityContext: own };
  await space.ns.apply({
    kind: 'Pod',
    metadata: { name: 'traefik' },
    spec: { containers: [container], securityContext },
  });
  const url = `http://${await space.until(() => space.get('Pod', 'traefik')?.status.podIP)}:8080/`;
  await eventually(async () => (await request(url)).statusCode === 200);
  return url;
}

/** Both proxies are called at their own pod's address, one process each, before the same pod. */
async function throughput({ options, runs, report, note }: Context, space: Workspace, dir: string): Promise<void> {
  const { wrk, traefik } = options;
  if (!wrk || !traefik)
    return note("The router's warm rows are left out, as `--wrk` and `--traefik` were not both given.");
  const { image } = await prebuild(space);
  await space.ns.applyFunction('warm', { image, deploy: { autoscale: { min: 1, max: 1, concurrency: 100 } } });
  await space.until(() => isReady(space.get('Function', 'warm')));
  const pod = `http://${space.all('Pod')[0].status.podIP}:8080/`;
  const { port } = (await space.ns.get('EndpointSlice', 'warm-router')).ports[0];
  const urls = [
    `http://${(await routers())[0].status.podIP}:${port}/`,
    await startTraefik(space, traefik, pod, dir),
    pod,
  ];
  // The first round warms each side up.
  const rounds = (await repeat(runs(5) + 1, () => repeat(urls.length, (side) => load(wrk, urls[side])))).slice(1);
  const rates = (side: number) => rounds.map((round) => round[side].rate);
  report({
    work: 'Through the router, warm: requests',
    unit: 'per second',
    samples: rates(0),
    baseline: { name: 'Traefik', samples: rates(1) },
    target: { kind: 'more', value: 1 },
  });
  const added = (side: number) => rounds.map((round) => (round[side].median - round[2].median) * 1000);
  report({
    work: 'Through the router, warm: time added',
    unit: 'µs',
    samples: added(0),
    baseline: { name: 'Traefik', samples: added(1) },
    target: { kind: 'under', value: 200 },
  });
}

async function routerMemory(): Promise<number[]> {
  const pages = (await routers()).map(async ({ status }) =>
    (await request(`http://${status.podIP}:8081/metrics`)).body.text(),
  );
  return (await Promise.all(pages)).map(
    (page) => Number(/^process_resident_memory_bytes (\S+)/m.exec(page)?.[1]) / 1e6,
  );
}

/** They are released at zero replicas and then told to sleep, as the one node could not verify them all at once. */
async function crowd(
  { options, runs, report }: Context,
  sleepers: Workspace,
  single: Workspace,
  alone: number[],
): Promise<void> {
  const { functions, restSeconds } = options;
  const { image } = await prebuild(sleepers);
  for (const deploy of [{ replicas: 0 }, SLEEPY]) {
    await Promise.all(
      Array.from({ length: functions }, (_, index) => sleepers.ns.applyFunction(`f-${index}`, { image, deploy })),
    );
    await sleepers.until(
      () => sleepers.all('Function').filter((fn) => isReady(fn) && fn.metadata.finalizers).length === functions,
    );
  }
  await sleep(15_000);
  const before = await resourceVersions(sleepers);
  await sleep(restSeconds * 1000);
  const written = [...(await resourceVersions(sleepers))].filter(([uid, version]) => before.get(uid) !== version);
  const [title, none] = [
    `${functions} asleep for ${restSeconds} s`,
    { unit: 'count', target: { kind: 'atMost', value: 0 } } as const,
  ];
  report({ work: `${title}: pods`, samples: [sleepers.all('Pod').length], ...none });
  report({ work: `${title}: objects written`, samples: [written.length], ...none });
  report({
    work: `${title}: a router's memory`,
    unit: 'MB',
    samples: await routerMemory(),
    target: { kind: 'under', value: 150 },
  });
  report({
    work: `Node, asleep among ${functions}: to its answer`,
    samples: await repeat(runs(WAKES), (turn) => timeWake(single, 'sleeper', turn / runs(WAKES))),
    baseline: { name: 'alone', samples: alone },
    // "No slower", with room for the noise of the kubelet's tick.
    target: { kind: 'within', value: 1.1 },
  });
}

export const router: Group = async (context) => {
  await withWorkspace((space) => withFolder((dir) => throughput(context, space, dir)));
  await withWorkspace((space) => wakes(context, space, go));
};

export const sleeping: Group = async (context) => {
  const alone = await wakes(context, context.space, node);
  await withWorkspace((sleepers) => crowd(context, sleepers, context.space, alone));
};
