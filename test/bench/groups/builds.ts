import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { Repo } from '../../support/repo.ts';
import { podSpecOf } from '../bare.ts';
import { Baselines } from '../baselines.ts';
import { releaseCommit, type Timing } from '../funcflow.ts';
import type { Group } from '../group.ts';
import { DEPENDENCY_CHANGES, type Project, type Texts } from '../projects/project.ts';
import type { Target } from '../results.ts';
import { withWorkspace } from '../workspace.ts';

type Side = 'funcflow' | 'pipeline' | 'floor';
type Timings = Record<Side, Timing[]>;
/** The default runs of a source-only change. A compiled language has no floor. */
type SourceRuns = { funcflow: number; pipeline: number; floor?: number };

const noTimings = (): Timings => ({ funcflow: [], pipeline: [], floor: [] });
const faster = (value: number): Target => ({ kind: 'faster', value });

/** A comparison is fair only if the pipeline's cache hit or missed where it should. */
function assertCache({ pipeline }: Timings, expected: 'hit' | 'miss'): void {
  if (pipeline.some(({ installed }) => installed !== (expected === 'miss'))) {
    throw new Error(`The pipeline's install step should have been a cache ${expected}.`);
  }
}

/** A project's first builds and changed dependencies, `installRuns` of each, and its source-only changes. */
export function builds(project: Project, installRuns: number, sourceRuns: SourceRuns): Group {
  const { path } = project;
  const inFolder = (files: Texts): Texts =>
    Object.fromEntries(Object.entries(files).map(([name, text]) => [posix.join(path ?? '', name), text]));

  return async ({ space, runs, report }) => {
    const repo = await Repo.create(inFolder(await project.dependencies(0, space)));
    const size = await project.fill?.(repo);
    const title = size ? `${project.title} (${size})` : project.title;

    /** Each run has a commit of its own, so that no side can answer with another's work. */
    async function measure(release: (version: string) => Promise<Timing>, where = space, phase = 0): Promise<Timing> {
      const version = randomUUID();
      await repo.commit(inFolder(project.source(version)));
      await where.settle(phase);
      return release(version);
    }

    function compare(change: string, timings: Timings, end: 'pushed' | 'serving', side: Side, target: Target): void {
      report({
        work: `${title}, ${change}: to ${end}`,
        samples: timings.funcflow.map((timing) => timing[end]),
        baseline: { name: side, samples: timings[side].map((timing) => timing[end]) },
        target,
        stages: end === 'pushed' ? timings.funcflow.map(({ stages }) => stages ?? {}) : undefined,
      });
    }

    const first = noTimings();
    /** Both caches belong to the namespace, so a build in a new one is a first build. */
    async function firstBuild(where = space) {
      const funcflow = (version: string) => releaseCommit(where, 'function', { repo, path, version });
      first.funcflow.push(await measure(funcflow, where));
      const baselines = new Baselines(where, project, repo, podSpecOf(where, 'function'));
      const [pipeline, floor] = [baselines.pipeline.bind(baselines), baselines.floor.bind(baselines)];
      first.pipeline.push(await measure(pipeline, where));
      return { funcflow, pipeline, floor };
    }
    for (let run = 1; run < runs(installRuns); run++) await withWorkspace(firstBuild);
    const sides = await firstBuild();
    assertCache(first, 'miss');
    compare('first build', first, 'pushed', 'pipeline', faster(2));

    const changed = noTimings();
    for (let change = 1; change <= Math.min(runs(installRuns), DEPENDENCY_CHANGES); change++) {
      repo.write(inFolder(await project.dependencies(change, space)));
      for (const side of ['funcflow', 'pipeline'] as const) changed[side].push(await measure(sides[side]));
    }
    assertCache(changed, 'miss');
    compare('changed dependencies', changed, 'pushed', 'pipeline', faster(2));

    const edited = noTimings();
    const counts = Object.entries(sourceRuns).map(([side, usual]) => [side as Side, runs(usual)] as const);
    for (let run = 0; counts.some(([, count]) => run < count); run++) {
      for (const [side, count] of counts) {
        if (run < count) edited[side].push(await measure(sides[side], space, run / count));
      }
    }
    assertCache(edited, 'hit');
    compare('source only', edited, 'pushed', 'pipeline', faster(sourceRuns.floor ? 10 : 2));
    if (!sourceRuns.floor) return;
    compare('source only', edited, 'serving', 'pipeline', faster(3.5));
    compare('source only', edited, 'serving', 'floor', { kind: 'within', value: 1.4 });
  };
}
