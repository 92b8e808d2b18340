import { jsonFile } from './output.ts';

const datasource = { type: 'prometheus', uid: '${datasource}' };
const of = (metric: string): string => `${metric}{namespace="$namespace"}`;
const rate = (metric: string, by: string): string => `sum by (${by}) (rate(${of(metric)}[$__rate_interval]))`;
const quantile = (share: number): string =>
  `histogram_quantile(${share}, ${rate('funcflow_stage_duration_seconds_bucket', 'le, stage')})`;

/** Every replica watches every Function, so gauges of the cluster's state take the maximum and not the sum. */
const PANELS: [title: string, unit: string, query: string, legend: string][] = [
  ['Functions by phase', 'short', `max by (phase) (${of('funcflow_functions')})`, 'phase'],
  ['Releases a minute', 'short', `60 * ${rate('funcflow_releases_total', 'result')}`, 'result'],
  ['Invocations a minute', 'short', `60 * ${rate('funcflow_invocations_total', 'result')}`, 'result'],
  ['Stage duration, median', 's', quantile(0.5), 'stage'],
  ['Stage duration, 95th percentile', 's', quantile(0.95), 'stage'],
  ['Queue depth', 'short', `sum by (queue) (${of('funcflow_queue_depth')})`, 'queue'],
  ['Temporal reachable', 'bool_yes_no', of('funcflow_temporal_up'), 'pod'],
  ['Watches up', 'bool_yes_no', `min by (kind) (${of('funcflow_watch_up')})`, 'kind'],
  ['Watch restarts a minute', 'short', `60 * ${rate('funcflow_watch_restarts_total', 'kind')}`, 'kind'],
  ['Git polls a minute', 'short', `60 * ${rate('funcflow_git_polls_total', 'result')}`, 'result'],
  ['Memory', 'bytes', `${of('process_resident_memory_bytes')} and on (pod) ${of('funcflow_temporal_up')}`, 'pod'],
  [
    'CPU cores',
    'short',
    `${rate('process_cpu_seconds_total', 'pod')} and on (pod) ${of('funcflow_temporal_up')}`,
    'pod',
  ],
];

export function dashboardFile(): string {
  return jsonFile({
    uid: 'funcflow',
    title: 'Funcflow',
    schemaVersion: 39,
    refresh: '30s',
    time: { from: 'now-6h', to: 'now' },
    templating: {
      list: [
        { name: 'datasource', type: 'datasource', query: 'prometheus' },
        {
          name: 'namespace',
          type: 'query',
          datasource,
          refresh: 2,
          query: 'label_values(funcflow_temporal_up, namespace)',
        },
      ],
    },
    panels: PANELS.map(([title, unit, expr, legend], index) => ({
      id: index + 1,
      type: 'timeseries',
      title,
      datasource,
      gridPos: { x: (index % 3) * 8, y: Math.floor(index / 3) * 8, w: 8, h: 8 },
      fieldConfig: { defaults: { unit, min: 0 }, overrides: [] },
      targets: [{ refId: 'A', expr, legendFormat: `{{${legend}}}` }],
    })),
  });
}
