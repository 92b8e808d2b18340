import { LATENCY_BUCKETS, type Counts, type Report } from '../../lib/router/protocol.ts';

type Sample = [suffix: string, value: number, label?: string];

function histogram({ latencies, requests, totalMilliseconds }: Counts): Sample[] {
  let sum = 0;
  const buckets = latencies.map((count, index): Sample => {
    const bound = LATENCY_BUCKETS[index];
    return ['_bucket', (sum += count), `,le="${bound ? bound / 1000 : '+Inf'}"`];
  });
  return [...buckets, ['_sum', totalMilliseconds / 1000], ['_count', requests]];
}

const FAMILIES: [name: string, type: string, help: string, read: (report: Report) => Sample[]][] = [
  ['requests_total', 'counter', 'Requests that were answered.', ({ counts }) => [['', counts.requests]]],
  [
    'request_errors_total',
    'counter',
    'Those with a status of 500 or more, or none.',
    ({ counts }) => [['', counts.errors]],
  ],
  ['cold_starts_total', 'counter', 'Starts from zero pods.', ({ counts }) => [['', counts.coldStarts]]],
  ['open_requests', 'gauge', 'Requests that are open or held.', ({ open }) => [['', open]]],
  ['request_duration_seconds', 'histogram', 'Time until an answer starts.', ({ counts }) => histogram(counts)],
];

/** Prometheus's text format. A metrics library would look up the labels again for every request. */
export function metricsText(reports: Report[]): string {
  const lines = FAMILIES.flatMap(([name, type, help, read]) => [
    `# HELP funcflow_${name} ${help}`,
    `# TYPE funcflow_${name} ${type}`,
    ...reports.flatMap((report) => {
      const labels = `function_namespace="${report.namespace}",function="${report.function}",release="${report.release}"`;
      return read(report).map(([suffix, value, more = '']) => `funcflow_${name}${suffix}{${labels}${more}} ${value}`);
    }),
  ]);
  lines.push(
    '# TYPE process_resident_memory_bytes gauge',
    `process_resident_memory_bytes ${process.memoryUsage.rss()}`,
  );
  return `${lines.join('\n')}\n`;
}
