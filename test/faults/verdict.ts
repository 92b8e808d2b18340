import { expect, temporal } from '../support/index.ts';
import { conditionOf } from '../support/serving.ts';
import type { Fleet, Member } from './fleet.ts';

const LABEL = 'funcflow.dev/function';

async function expectTrueStatus({ ns }: Fleet, { text, suffix, name }: Member, fn: any, deployments: any[]) {
  const { phase, observedGeneration, serving, image, readyReplicas, message } = fn.status;
  const about = `${name}: ${message}`;
  expect(observedGeneration, about).toBe(fn.metadata.generation);
  // A cancel or a rollback holds until the next change; anything else must have followed the newest one.
  expect([text.startsWith('good') ? 'Ready' : 'Failed', 'Cancelled', 'RolledBack'], about).toContain(phase);
  if (phase === 'Failed') expect(conditionOf(fn, 'Stalled').message, about).toContain(text + suffix);
  if (phase === 'Cancelled' || phase === 'RolledBack') {
    expect(fn.status.handled?.[phase === 'Cancelled' ? 'cancel' : 'rollback'], about).toBeDefined();
  }
  expect(
    deployments.map(({ spec }) => spec.template.spec.containers[0].image),
    about,
  ).toEqual(serving ? [image] : []);
  if (!serving) return;
  if (!fn.spec.deploy.autoscale) expect([readyReplicas, deployments[0].status.readyReplicas], about).toEqual([1, 1]);
  const { body } = await ns.call(name, { timeout: 10_000 });
  expect(body, about).toBe(phase === 'Ready' ? text + suffix : fn.status.invoke.body);
}

async function idsInTemporal(prefix: string, field: string, ...command: string[]): Promise<string[]> {
  const listing = await temporal(...command, '--output', 'json');
  const ids = [...listing.matchAll(new RegExp(`"${field}": *"([^"]+)"`, 'g'))].map(([, id]) => id);
  return [...new Set(ids.filter((id) => id.startsWith(prefix)))].sort();
}

/** Throws unless every Function has converged, its status is true, and nothing is orphaned or stuck. */
export async function expectConverged(fleet: Fleet, others: string[]) {
  const { ns } = fleet;
  const alive = fleet.members.filter(({ exists }) => exists);
  const [everyFunction, releases, deployments, services, jobs] = await Promise.all(
    ['Function', 'Release', 'Deployment', 'Service', 'Job'].map((kind) => ns.list(kind, `${LABEL} notin (${others})`)),
  );
  const functions = everyFunction.filter(({ metadata }) => !others.includes(metadata.name));
  const names = (objects: any[]) => objects.map(({ metadata }) => metadata.name).sort();
  const serving = functions.filter(({ status }) => status.serving);
  expect(names(functions)).toEqual(alive.map(({ name }) => name).sort());
  for (const member of alive) {
    const own = deployments.filter(({ metadata }) => metadata.labels[LABEL] === member.name);
    await expectTrueStatus(
      fleet,
      member,
      functions.find(({ metadata }) => metadata.name === member.name),
      own,
    );
  }
  const builders = fleet.building.filter(({ exists }) => exists).map(({ name }) => name);
  const strayJobs = jobs.filter(({ metadata }) => !builders.includes(metadata.labels[LABEL]));
  expect([names(strayJobs), names(services), deployments.length]).toEqual([[], names(serving), serving.length]);
  const isLoose = ({ metadata, status }: any) =>
    !status.finishedAt || !functions.some((fn) => fn.metadata.uid === metadata.ownerReferences[0].uid);
  expect(names(releases.filter(isLoose))).toEqual([]);

  const prefix = `local/${ns.name}/`;
  expect(
    await idsInTemporal(prefix, 'workflowId', 'workflow', 'list', '--query', "ExecutionStatus = 'Running'"),
  ).toEqual([...alive.map(({ name }) => name), ...others].map((name) => prefix + name).sort());
  const scheduled = alive.filter((member) => member.scheduled).map(({ name }) => `${prefix}${name}/schedule/yearly`);
  expect(await idsInTemporal(prefix, 'scheduleId', 'schedule', 'list')).toEqual(scheduled.sort());
}
