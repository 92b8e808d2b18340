import { stripVTControlCharacters, styleText } from 'node:util';
import type { OutputOptions } from './options.ts';

const COLOURS: Record<string, 'green' | 'red'> = {
  Ready: 'green',
  Built: 'green',
  Succeeded: 'green',
  done: 'green',
  Failed: 'red',
  failed: 'red',
};

/** Colours a phase or an outcome. `styleText` leaves it plain off a terminal and under NO_COLOR. */
export function paint(word: string, stream: NodeJS.WriteStream = process.stdout): string {
  return styleText(COLOURS[word] ?? 'yellow', word, { stream });
}

export async function printData(data: unknown, format: OutputOptions['output'] = 'yaml'): Promise<void> {
  if (format === 'json') return console.log(JSON.stringify(data, undefined, 2));
  const { stringify } = await import('yaml');
  // Kubernetes reads YAML 1.1, where a bare `yes` is a boolean and `007` a number.
  process.stdout.write(stringify(data, { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 }));
}

export async function printManifests(items: object[], format: OutputOptions['output']): Promise<void> {
  if (format === 'json') return printData(items.length === 1 ? items[0] : asList(items), format);
  for (const [index, item] of items.entries()) {
    if (index > 0) console.log('---');
    await printData(item);
  }
}

export function asList(items: object[]): object {
  return { apiVersion: 'v1', kind: 'List', items };
}

export function table(rows: string[][]): string {
  const length = (cell = '') => stripVTControlCharacters(cell).length;
  const width = (column: number) => Math.max(...rows.map((row) => length(row[column])));
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  const line = (row: string[]) => row.map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - length(cell)));
  return rows.map((row) => line(row).join('   ').trimEnd()).join('\n');
}

export function elapsed(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.max(0, Math.round(milliseconds))}ms`;
  if (milliseconds < 59_950) return `${(milliseconds / 1000).toFixed(1)}s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}m${seconds % 60}s`;
}

/** As in kubectl's AGE column. */
export function age(timestamp: string): string {
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(timestamp)) / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}
