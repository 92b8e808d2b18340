// `node test/bench/report.ts FILE.json` puts a run's figures and its chart into the docs.
import { readFileSync, writeFileSync } from 'node:fs';
import { program } from 'commander';
import { packagePath } from '../../src/bootstrap/package.ts';
import { chart } from './chart.ts';
import type { GroupResult, Results, Row } from './results.ts';
import { resultsMarkdown } from './table.ts';

const FIGURES = /(?<=<!-- figures:start -->\n).*(?=<!-- figures:end -->)/s;
const CHART = '![Funcflow beside the fastest peer](performance.svg)';

/** A group's rows may come from several runs, each with its own `--rows`. */
function merge(parts: GroupResult[]): GroupResult {
  // Two rows to serving share a name, and differ in their target.
  const keyOf = ({ work, target }: Row) => `${work} ${target?.kind === 'within'}`;
  const rows = new Map(parts.flatMap((part) => part.rows).map((row) => [keyOf(row), row]));
  return { ...parts.at(-1)!, rows: [...rows.values()] };
}

const files = program
  .argument('<files...>', 'the output of `npm run bench -- --out`; a row in a later file replaces an earlier one')
  .parse().args;
const runs = files.map((file): Results => JSON.parse(readFileSync(file, 'utf8')));
const parts = Map.groupBy(
  runs.flatMap((run) => run.groups),
  ({ name }) => name,
);
const groups = [...parts.values()].map(merge);

const page = packagePath('docs/performance.md');
const before = readFileSync(page, 'utf8');
if (!FIGURES.test(before)) program.error(`${page} has lost its figures:start and figures:end markers.`);
const figures = await resultsMarkdown({ ...runs.at(-1)!, groups });
writeFileSync(
  page,
  before.replace(FIGURES, () => `\n${CHART}\n\n${figures}\n`),
);
writeFileSync(packagePath('docs/performance.svg'), chart(groups.flatMap(({ rows }) => rows)));
