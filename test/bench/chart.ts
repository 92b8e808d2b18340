import type { Row } from './results.ts';
import { amount, ratioText } from './table.ts';

const [WIDTH, LEFT, BAR_WIDTH, ROW_HEIGHT, TOP] = [900, 16, 620, 56, 44];
const [FUNCFLOW_COLOR, BASELINE_COLOR] = ['#1f6feb', '#afb8c1'];

function text(x: number, y: number, content: string, weight = 'normal'): string {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y}" font-weight="${weight}">${escaped}</text>`;
}

function bar(y: number, share: number, color: string, label: string): string {
  const width = Math.max(1, Math.round(share * BAR_WIDTH));
  return `<rect x="${LEFT}" y="${y}" width="${width}" height="12" fill="${color}"/>${text(LEFT + width + 6, y + 11, label)}`;
}

function pair(row: Row, y: number): string[] {
  const [ours, theirs] = [row.funcflow.median, row.baseline!.median];
  const longer = Math.max(ours, theirs);
  return [
    text(LEFT, y + 10, row.work, 'bold'),
    bar(y + 16, ours / longer, FUNCFLOW_COLOR, `Funcflow ${amount(ours, 'ms')}, ${ratioText(row)}`),
    bar(y + 31, theirs / longer, BASELINE_COLOR, `${row.baseline!.name} ${amount(theirs, 'ms')}`),
  ];
}

/** A pair of bars for each row that sets Funcflow against a peer that it should beat. */
export function chart(rows: Row[]): string {
  const compared = rows.filter(({ target }) => target?.kind === 'faster');
  const height = TOP + compared.length * ROW_HEIGHT;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img"`,
    ' font-family="sans-serif" font-size="12" fill="#1f2328">',
    '<title>Funcflow beside the fastest peer</title>',
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    text(LEFT, 24, 'Median times; shorter is better. Each pair of bars has its own scale.'),
    ...compared.flatMap((row, index) => pair(row, TOP + index * ROW_HEIGHT)),
    '</svg>\n',
  ].join('\n');
}
