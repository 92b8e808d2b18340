// Runs in the cluster's network, so that this one process reaches Services, pods and the registry directly.
import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, release, totalmem } from 'node:os';
import { api } from '../support/api.ts';
import type { Group } from './group.ts';
import { builds } from './groups/builds.ts';
import { cli } from './groups/cli.ts';
import { invocation } from './groups/invocation.ts';
import { prebuilt } from './groups/prebuilt.ts';
import { reactions } from './groups/reactions.ts';
import { scale } from './groups/scale.ts';
import type { GroupName, Options } from './options.ts';
import { pullBaseImages } from './pods.ts';
import { go } from './projects/go.ts';
import { large } from './projects/large.ts';
import { monorepo } from './projects/monorepo.ts';
import { node, typescript } from './projects/node.ts';
import { python } from './projects/python.ts';
import { toRow, type GroupResult, type Results } from './results.ts';
import { resultsMarkdown } from './table.ts';
import { withWorkspace } from './workspace.ts';

const groups: Record<GroupName, Group> = {
  cli,
  invocation,
  reactions,
  prebuilt,
  node: builds(node, 3, { funcflow: 5, pipeline: 3, floor: 5 }),
  python: builds(python, 3, { funcflow: 5, pipeline: 3, floor: 5 }),
  typescript: builds(typescript, 3, { funcflow: 3, pipeline: 3 }),
  go: builds(go, 1, { funcflow: 3, pipeline: 1 }),
  monorepo: builds(monorepo, 1, { funcflow: 3, pipeline: 1, floor: 3 }),
  large: builds(large, 1, { funcflow: 5, pipeline: 1, floor: 5 }),
  scale,
};

const options: Options = JSON.parse(process.argv[2] ?? '');
const results: Results = {
  startedAt: new Date().toISOString(),
  hardware: {
    cpu: cpus()[0]?.model ?? 'unknown',
    cores: availableParallelism(),
    memoryGiB: Math.round(totalmem() / 2 ** 30),
    kernel: release(),
    kubernetes: (await api('GET', '/version')).gitVersion,
    loadAtStart: loadavg()[0] ?? 0,
  },
  groups: [],
};

async function runGroup(name: GroupName): Promise<GroupResult> {
  const result: GroupResult = { name, seconds: 0, rows: [] };
  const start = performance.now();
  try {
    await withWorkspace((space) =>
      groups[name]({
        space,
        options,
        runs: (usual) => options.runs ?? usual,
        report: (measurement) => result.rows.push(toRow(measurement)),
      }),
    );
  } catch (error) {
    console.error(error);
    result.error = error instanceof Error ? error.message : String(error);
  }
  return { ...result, seconds: Math.round((performance.now() - start) / 1000) };
}

await withWorkspace(pullBaseImages);
for (const name of options.only) {
  console.error(`Measuring ${name}`);
  const result = await runGroup(name);
  results.groups.push(result);
  console.error(`${name} ${result.error ? 'failed' : 'ended'} after ${result.seconds} s`);
  if (options.out) writeFileSync(options.out, `${JSON.stringify(results, null, 2)}\n`);
}

const output = options.json ? JSON.stringify(results, null, 2) : await resultsMarkdown(results);
// A failed group may have left a poll running.
process.stdout.write(`${output}\n`, () => process.exit(results.groups.some(({ error }) => error) ? 1 : 0));
