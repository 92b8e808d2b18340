import { format } from 'prettier';
import type { Results, Row, Summary, Unit } from './results.ts';

export function amount(value: number, unit: Unit): string {
  if (unit === 'count') return String(value);
  if (unit === 'ms' && value >= 1000) return `${(value / 1000).toFixed(value < 10_000 ? 2 : 1)} s`;
  return `${value.toFixed(value < 100 && !Number.isInteger(value) ? 1 : 0)} ${unit}`;
}

function figure({ median, min, max, runs }: Summary, unit: Unit): string {
  const spread = runs > 1 ? `${amount(min, unit)} – ${amount(max, unit)}, ${runs} runs` : '1 run';
  return `${amount(median, unit)} (${spread})`;
}

function targetText({ target, unit }: Row): string {
  if (!target) return '';
  const { kind, value } = target;
  return {
    faster: value === 1 ? 'no slower' : `${value}x faster`,
    more: 'more',
    above: `within ${amount(value, unit)}`,
    within: `within ${value}x`,
    under: `under ${amount(value, unit)}`,
    atMost: `at most ${amount(value, unit)}`,
  }[kind];
}

export function ratioText({ ratio, target, funcflow, baseline, unit }: Row): string {
  if (target?.kind === 'above' && baseline) {
    const margin = funcflow.median - baseline.median;
    return `${amount(Math.abs(margin), unit)} ${margin < 0 ? 'less' : 'more'}`;
  }
  return ratio === undefined
    ? ''
    : `${ratio.toFixed(2)}x ${target?.kind === 'faster' ? 'as fast' : unit === 'per second' ? 'as many' : 'as long'}`;
}

function table(header: string[], lines: string[][]): string {
  if (lines.length === 0) return '';
  return [header, header.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function figuresTable(rows: Row[]): string {
  return table(
    ['Work', 'Funcflow', 'Beside', 'Ratio', 'Target', 'Result'],
    rows.map((row) => [
      row.work,
      figure(row.funcflow, row.unit),
      row.baseline ? `${row.baseline.name}: ${figure(row.baseline, row.unit)}` : '',
      ratioText(row),
      targetText(row),
      row.target ? (row.met ? 'met' : '**missed**') : '',
    ]),
  );
}

function stagesTable(rows: Row[]): string {
  const names = ['clone', 'build', 'push', 'deploy', 'promote'];
  const cells = ({ work, stages }: Row) =>
    stages ? [[work, ...names.map((name) => (name in stages ? amount(stages[name]!, 'ms') : ''))]] : [];
  return table(["Steps, from the Function's status", ...names], rows.flatMap(cells));
}

/** The whole of a run, for the terminal and for the docs. */
export function resultsMarkdown({ startedAt, hardware, groups }: Results): Promise<string> {
  const { cpu, cores, memoryGiB, kernel, kubernetes } = hardware;
  const rows = groups.flatMap((group) => group.rows);
  const parts = [
    `Measured on ${startedAt.slice(0, 10)} with ${cores} cores (${cpu}), ${memoryGiB} GiB of memory, ` +
      `Linux ${kernel} and Kubernetes ${kubernetes}.`,
    figuresTable(rows),
    ...new Set(groups.flatMap(({ notes }) => notes ?? [])),
    stagesTable(rows),
    ...groups.flatMap(({ name, error }) => (error ? `**The group ${name} failed:** ${error.split('\n')[0]}` : [])),
  ];
  return format(parts.filter(Boolean).join('\n\n'), { parser: 'markdown' });
}
