// Runs in the cluster's network, so that this one process reaches Services, pods and the registry directly.
import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, release, totalmem } from 'node:os';
import { IMAGES } from '../../src/sandbox/images/names.ts';
import { api } from '../support/api.ts';
import type { Group } from './group.ts';
import { builds } from './groups/builds.ts';
import { cli } from './groups/cli.ts';
import { invocation } from './groups/invocation.ts';
import { prebuilt } from './groups/prebuilt.ts';
import { reactions } from './groups/reactions.ts';
import { router, sleeping } from './groups/router.ts';
import { scale } from './groups/scale.ts';
import { tenants } from './groups/tenants.ts';
import { watch } from './groups/watch.ts';
import type { GroupName, Options } from './options.ts';
import { pullImages } from './pods.ts';
import { dockerfile } from './projects/dockerfile.ts';
import { go } from './projects/go.ts';
import { java } from './projects/java.ts';
import { large } from './projects/large.ts';
import { monorepo } from './projects/monorepo.ts';
import { hook, node } from './projects/node.ts';
import { python } from './projects/python.ts';
import { rust } from './projects/rust.ts';
import { typescript } from './projects/typescript.ts';
import { toRow, type GroupResult, type Results } from './results.ts';
import { startBuildkitd, type Buildkitd } from './sides/buildkitd.ts';
import { resultsMarkdown } from './table.ts';
import { withWorkspace } from './workspace.ts';

const groups: Record<GroupName, Group> = {
  cli,
  invocation,
  reactions,
  prebuilt,
  node: builds(node),
  hook: builds(hook),
  typescript: builds(typescript),
  python: builds(python),
  go: builds(go),
  java: builds(java),
  rust: builds(rust),
  monorepo: builds(monorepo),
  large: builds(large),
  dockerfile: builds(dockerfile),
  watch,
  tenants,
  router,
  sleeping,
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

async function runGroup(name: GroupName, buildkitd?: Buildkitd): Promise<GroupResult> {
  const result: GroupResult = { name, seconds: 0, rows: [] };
  const start = performance.now();
  try {
    await withWorkspace((space) =>
      groups[name]({
        space,
        options,
        buildkitd,
        runs: (usual) => options.runs ?? usual,
        report: (measurement) => result.rows.push(toRow(measurement)),
        note: (text) => (result.notes ??= []).push(text),
      }),
    );
  } catch (error) {
    console.error(error instanceof Error ? error.stack : error);
    result.error = error instanceof Error ? error.message : String(error);
  }
  return { ...result, seconds: Math.round((performance.now() - start) / 1000) };
}

await withWorkspace((space) => pullImages(space, [IMAGES.node]));
const buildkitd = options.buildkit ? await startBuildkitd(options.buildkit) : undefined;
try {
  for (const name of options.only) {
    console.error(`Measuring ${name}`);
    const result = await runGroup(name, buildkitd);
    results.groups.push(result);
    console.error(`${name} ${result.error ? 'failed' : 'ended'} after ${result.seconds} s`);
    if (options.out) writeFileSync(options.out, `${JSON.stringify(results, null, 2)}\n`);
  }
} finally {
  await buildkitd?.stop();
}

const output = options.json ? JSON.stringify(results, null, 2) : await resultsMarkdown(results);
// A failed group may have left a poll running.
process.stdout.write(`${output}\n`, () => process.exit(results.groups.some(({ error }) => error) ? 1 : 0));
