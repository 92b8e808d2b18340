import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../../support/sandbox.ts';
import { SHORT_BAKE } from '../../support/releases.ts';
import { History } from '../builds/history.ts';
import { failureGuard, releaseCommit, startServing } from '../funcflow.ts';
import { repeat, timed, type Group } from '../group.ts';
import { withFolder } from '../images.ts';
import { serving } from '../observe.ts';
import { node } from '../projects/node.ts';

/** The same change to the Node project, once as a commit and once as a save under `deploy --watch`. */
export const watch: Group = ({ space, runs, report }) =>
  withFolder(async (dir) => {
    const history = await History.create(space, node);
    const first = await history.commit('first');
    await startServing(space, 'pushed', first);
    await run(['git', 'clone', first.url, dir]);
    await run(['funcflow', 'deploy', 'saved', '--from', dir, '-n', space.ns.name]);
    await space.ns.patch('Function', 'saved', { spec: { build: { sbom: false }, ...SHORT_BAKE } });
    const watching = run(['funcflow', 'deploy', 'saved', '--from', dir, '--watch', '-n', space.ns.name], {
      reject: false,
    });
    const [file] = (await run(['git', 'grep', '-l', first.version], { cwd: dir })).stdout
      .split('\n')
      .map((name) => join(dir, name));
    const original = readFileSync(file, 'utf8');
    try {
      const times = await repeat(runs(9) + 1, async (index) => {
        const change = await history.commit('source');
        await space.settle(index / runs(9));
        const pushed = (await releaseCommit(space, 'pushed', change)).milliseconds;
        await space.settle(index / runs(9));
        const saved = await timed(() => {
          writeFileSync(file, original.replace(first.version, change.version));
          return serving(space, 'saved', change.version, failureGuard(space, 'saved'));
        });
        return { pushed, saved };
      });
      // The first round warms the CLI up.
      const counted = times.slice(1);
      report({
        work: 'Node, a save under `--watch`: to serving',
        samples: counted.map(({ saved }) => saved),
        baseline: { name: 'a commit by webhook', samples: counted.map(({ pushed }) => pushed) },
        target: { kind: 'within', value: 1.2 },
      });
    } finally {
      watching.kill();
      await watching;
    }
  });
