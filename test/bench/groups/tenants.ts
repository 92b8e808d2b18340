import { setTimeout as sleep } from 'node:timers/promises';
import { heldBuild } from '../../support/releases.ts';
import { History } from '../builds/history.ts';
import { released, releaseCommit, startServing } from '../funcflow.ts';
import { repeat, timed, type Group } from '../group.ts';
import { prebuild } from '../images.ts';
import { node } from '../projects/node.ts';
import { withWorkspace, type Workspace } from '../workspace.ts';
import { invoke } from './invocation.ts';

const INVOCATIONS = 2000;
const STUCK_BUILDS = 6;
/** Each takes seconds to read, and is then refused. */
const HOSTILE_PROJECTS = 20;

const count = (length: number) => Array.from({ length }, (_, index) => index);

function hostileFiles(index: number) {
  return {
    'server.js': `// ${index}`,
    Procfile: `web:${' '.repeat(100_000)}!`,
    // Each pattern is tried on each folder above each file.
    '.funcignore': count(20_000)
      .map((line) => `**/a*b*${line}`)
      .join('\n'),
    ...Object.fromEntries(count(190).map((file) => [`${file}/${'ab/'.repeat(60)}file`, ''])),
  };
}

async function makeNoise(noisy: Workspace): Promise<void> {
  const { ns } = noisy;
  await ns.applyFunction('callee', { image: (await prebuild(noisy)).image });
  for (const index of count(STUCK_BUILDS))
    await ns.applyFunction(`stuck-${index}`, { source: { inline: heldBuild(`${index}`) } });
  await released(noisy, 'callee', 1);
  await noisy.until(() => noisy.all('Pod').filter(({ status }) => status.phase === 'Running').length > 4);
  await Promise.all(
    count(INVOCATIONS).map((index) =>
      ns.apply({
        kind: 'Invocation',
        metadata: { name: `call-${index}` },
        spec: { function: 'callee', method: 'GET' },
      }),
    ),
  );
  for (const index of count(HOSTILE_PROJECTS))
    await ns.applyFunction(`hostile-${index}`, { source: { inline: hostileFiles(index) } });
}

/** One namespace's release and Invocation, alone and beside a namespace that does its worst. */
export const tenants: Group = async ({ space, runs, report }) => {
  const history = await History.create(space, node);
  await startServing(space, 'callee', await history.commit('first'));
  let calls = 0;
  const measure = async () => ({
    invocations: await repeat(runs(9), () => sleep(300).then(() => timed(() => invoke(space, [`call-${calls++}`])))),
    releases: await repeat(runs(5), async (run) => {
      const change = await history.commit('source');
      await sleep(1500 + (1000 * run) / runs(5));
      return (await releaseCommit(space, 'callee', change)).milliseconds;
    }),
  });
  await invoke(space, ['first']);
  const usual = await measure();
  await withWorkspace(async (noisy) => {
    await makeNoise(noisy);
    const beside = await measure();
    const hasWork = (kind: 'Invocation' | 'Function') =>
      noisy.all(kind).some(({ status }) => ['Pending', 'Cloning'].includes(status.phase));
    for (const kind of ['Invocation', 'Function'] as const)
      if (!hasWork(kind)) throw new Error(`The noisy ${kind}s ended before the measurements did.`);
    for (const [rows, work] of [
      ['releases', 'A source change to serving'],
      ['invocations', 'An Invocation'],
    ] as const)
      report({
        work: `${work}, beside a tenant with stuck builds, hostile files and ${INVOCATIONS} Invocations`,
        samples: beside[rows],
        baseline: { name: 'alone', samples: usual[rows] },
        target: { kind: 'within', value: 2 },
      });
  });
};
