import type { FunctionStatus } from '../../crds/status.ts';
import { LATENCY_BUCKETS, type Counts, type Report } from './protocol.ts';

/** The bound of the bucket in which that share of the requests is reached. */
function percentile(counts: Counts[], share: number): number | undefined {
  let left = share * counts.reduce((sum, { requests }) => sum + requests, 0);
  return LATENCY_BUCKETS.find(
    (_, index) => (left -= counts.reduce((sum, { latencies }) => sum + (latencies[index] ?? 0), 0)) <= 0,
  );
}

/** One Function's reports, summed over the routers, newest release first. */
export function trafficSummary(reports: Report[]): FunctionStatus['traffic'] {
  const used = reports.filter(({ counts }) => counts.requests > 0);
  const summary = [...Map.groupBy(used, ({ release }) => release)].map(([release, own]) => {
    const counts = own.map((report) => report.counts);
    const sum = (field: 'requests' | 'errors' | 'coldStarts'): number =>
      counts.reduce((total, one) => total + one[field], 0);
    return {
      release,
      requests: sum('requests'),
      errors: sum('errors'),
      coldStarts: sum('coldStarts'),
      medianMilliseconds: percentile(counts, 0.5),
      p95Milliseconds: percentile(counts, 0.95),
    };
  });
  return summary.length > 0 ? summary.sort((a, b) => b.release - a.release) : undefined;
}
