import { execFileSync } from 'node:child_process';
import { packagePath } from '../../../src/bootstrap/package.ts';
import { env } from '../../support/sandbox.ts';
import { released } from '../funcflow.ts';
import { repeat, timed, type Group } from '../group.ts';
import { prebuild } from '../images.ts';

/** Only the sandbox's variables: one such as NODE_EXTRA_CA_CERTS slows every start, and would flatter the ratio. */
const node = (...args: string[]) => timed(() => execFileSync(process.execPath, args, { env }));
const funcflow = (...args: string[]) => node(packagePath('src/bootstrap/launcher.js'), ...args);

export const cli: Group = async ({ space, runs, report }) => {
  await space.ns.applyFunction('hello', { image: (await prebuild(space)).image, deploy: { replicas: 0 } });
  await released(space, 'hello', 1);
  await space.settle();
  const status = () => funcflow('status', 'hello', '--namespace', space.ns.name);
  // Reads the program into the page cache.
  await status();

  const pairs = await repeat(runs(9), async () => ({ help: await funcflow('--help'), bare: await node('-e', '0') }));
  report({
    work: '`funcflow --help`',
    samples: pairs.map(({ help }) => help),
    baseline: { name: '`node -e 0`', samples: pairs.map(({ bare }) => bare) },
    target: { kind: 'within', value: 3 },
  });
  report({ work: '`funcflow status`', samples: await repeat(runs(5), status), target: { kind: 'under', value: 1000 } });
};
