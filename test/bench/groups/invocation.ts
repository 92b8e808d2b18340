import { setTimeout as sleep } from 'node:timers/promises';
import { released } from '../funcflow.ts';
import { repeat, timed, type Group } from '../group.ts';
import { prebuild } from '../images.ts';
import { serving } from '../observe.ts';
import type { Workspace } from '../workspace.ts';

const BURST = 200;

/** Applies Invocations at once, and waits until all have succeeded. */
export async function invoke(space: Workspace, names: string[]): Promise<void> {
  await Promise.all(
    names.map((name) =>
      space.ns.apply({ kind: 'Invocation', metadata: { name }, spec: { function: 'callee', method: 'GET' } }),
    ),
  );
  await space.until(() =>
    names.every((name) => {
      const status = space.get('Invocation', name)?.status;
      if (status?.phase === 'Failed') throw new Error(`The Invocation ${name} failed: ${status.message}`);
      return status?.phase === 'Succeeded';
    }),
  );
}

export const invocation: Group = async ({ space, options, runs, report }) => {
  const { image, version } = await prebuild(space);
  await space.ns.applyFunction('callee', { image });
  await released(space, 'callee', 1);
  await serving(space, 'callee', version);
  await invoke(space, ['warm-up']);

  report({
    work: 'An Invocation alone: applied to Succeeded',
    samples: await repeat(runs(9), (run) => sleep(500).then(() => timed(() => invoke(space, [`alone-${run}`])))),
    target: { kind: 'under', value: 300 },
  });

  const size = Math.min(BURST, options.functions);
  const rates = await repeat(runs(1), async (run) => {
    const names = Array.from({ length: size }, (_, index) => `burst-${run}-${index}`);
    await space.settle();
    return (size * 1000) / (await timed(() => invoke(space, names)));
  });
  report({ work: `${size} Invocations at once: sustained rate`, unit: 'per second', samples: rates });
};
