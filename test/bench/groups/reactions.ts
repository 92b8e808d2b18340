import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { labels } from '../../../lib/kube/names.ts';
import { mortal } from '../../support/serving.ts';
import { failureGuard, nextRelease, released, sendCommand } from '../funcflow.ts';
import { repeat, timed, type Group } from '../group.ts';
import { prebuild } from '../images.ts';
import { serving } from '../observe.ts';
import type { Workspace } from '../workspace.ts';

const ENDLESS_BUILD = { 'package.json': JSON.stringify({ scripts: { build: 'sleep 600', start: 'true' } }) };
const TIMEOUT = 60_000;

async function cancelBuild(space: Workspace, name: string): Promise<number> {
  const owned = (kind: 'Job' | 'Pod') =>
    space.all(kind).find(({ metadata }) => metadata.labels[labels.function] === name);
  const guard = failureGuard(space, name);
  await space.settle();
  await space.ns.applyFunction(name, { source: { inline: ENDLESS_BUILD } });
  await space.until(() => (guard(), owned('Pod')?.status.phase === 'Running'));
  return timed(() => sendCommand(space, name, 'cancel').then(() => space.until(() => !owned('Job'), TIMEOUT)));
}

async function deleteService(space: Workspace, name: string): Promise<void> {
  const uid = () => space.get('Service', name)?.metadata.uid;
  const before = uid();
  await space.ns.delete('Service', name);
  await space.until(() => uid() && uid() !== before, TIMEOUT);
}

async function editDeployment(space: Workspace): Promise<void> {
  const { metadata, spec } = space.all('Deployment')[0]!;
  const edit = { op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'drifted' };
  const drifted = await space.ns.patch('Deployment', metadata.name, [edit]);
  await space.until(() => {
    const now = space.get('Deployment', metadata.name);
    const isNewer = now?.metadata.generation > drifted.metadata.generation;
    return isNewer && now?.spec.template.spec.containers[0].image === spec.template.spec.containers[0].image;
  }, TIMEOUT);
}

/** From the call that kills a new release for good to the first answer of the one that it replaced. */
async function dieWhileBaking(space: Workspace, phase: number): Promise<number> {
  const number = nextRelease(space, 'mortal');
  await space.settle();
  await space.ns.applyFunction('mortal', mortal(`bad-${number}`));
  // Until then the Function still shows the failure of the last run.
  await space.until(() => nextRelease(space, 'mortal') > number);
  await released(space, 'mortal', number);
  await serving(space, 'mortal', `bad-${number}`);
  await sleep(2000 + phase * 1000);
  const { clusterIP } = space.get('Service', 'mortal')!.spec;
  return timed(() => request(`http://${clusterIP}/die`).catch(() => serving(space, 'mortal', 'good')));
}

export const reactions: Group = async ({ space, runs, report }) => {
  report({
    work: "`cancel`: to the build Job's deletion",
    samples: await repeat(runs(5), (run) => cancelBuild(space, `endless-${run}`)),
    target: { kind: 'under', value: 2000 },
  });

  await space.ns.applyFunction('mortal', mortal('good'));
  await released(space, 'mortal', 1);
  report({
    work: 'A release that dies in its bake: to the previous one answering',
    samples: await repeat(runs(5), (run) => dieWhileBaking(space, run / runs(5))),
    target: { kind: 'under', value: 3000 },
  });
  await space.ns.delete('Function', 'mortal');
  await space.until(() => space.all('Deployment').length === 0);
  await space.settle();

  await space.ns.applyFunction('drifting', { image: (await prebuild(space)).image, deploy: { replicas: 0 } });
  await released(space, 'drifting', 1);
  const drifts = {
    'a deleted Service': () => deleteService(space, 'drifting'),
    'an edited Deployment': () => editDeployment(space),
  };
  for (const [name, drift] of Object.entries(drifts)) {
    report({
      work: `Drift, ${name}: to repair`,
      samples: await repeat(runs(5), () => sleep(1000).then(() => timed(drift))),
      target: { kind: 'under', value: 1000 },
    });
  }
};
