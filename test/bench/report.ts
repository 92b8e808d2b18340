// `node test/bench/report.ts FILE.json` puts a run's figures and its chart into the docs.
import { readFileSync, writeFileSync } from 'node:fs';
import { program } from 'commander';
import { packagePath } from '../../src/sandbox/instance.ts';
import { chart } from './chart.ts';
import type { Results } from './results.ts';
import { resultsMarkdown } from './table.ts';

const FIGURES = /(?<=<!-- figures:start -->\n).*(?=<!-- figures:end -->)/s;
const CHART = '![Funcflow beside the usual pipeline](performance.svg)';

const files = program
  .argument('<files...>', 'the output of `npm run bench -- --out`; a group in a later file replaces an earlier one')
  .parse().args;
const runs = files.map((file): Results => JSON.parse(readFileSync(file, 'utf8')));
const groups = [...new Map(runs.flatMap((run) => run.groups).map((group) => [group.name, group])).values()];

const page = packagePath('docs/performance.md');
const before = readFileSync(page, 'utf8');
if (!FIGURES.test(before)) program.error(`${page} has lost its figures:start and figures:end markers.`);
const figures = await resultsMarkdown({ ...runs.at(-1)!, groups });
writeFileSync(
  page,
  before.replace(FIGURES, () => `\n${CHART}\n\n${figures}\n`),
);
writeFileSync(packagePath('docs/performance.svg'), chart(groups.flatMap(({ rows }) => rows)));
