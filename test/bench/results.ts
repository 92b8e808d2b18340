/** `faster`, `more` and `within` are ratios to the baseline. The others are in the row's unit, and `above` is a margin over it. */
export type Target = { kind: 'faster' | 'more' | 'within' | 'above' | 'under' | 'atMost'; value: number };
export type Unit = 'ms' | 'µs' | 'MB' | 'per second' | 'count';
/** Milliseconds by the name of a release's step. */
export type Stages = Record<string, number>;

export interface Measurement {
  work: string;
  unit?: Unit;
  samples: number[];
  baseline?: { name: string; samples: number[] };
  target?: Target;
  /** From the Function's status, one for each sample. */
  stages?: Stages[];
}

export interface Summary {
  median: number;
  min: number;
  max: number;
  runs: number;
  samples: number[];
}

export interface Row {
  work: string;
  unit: Unit;
  funcflow: Summary;
  baseline?: Summary & { name: string };
  /** Baseline over Funcflow for a `faster` target, and Funcflow over baseline for any other. */
  ratio?: number;
  target?: Target;
  met?: boolean;
  /** The median of each step. */
  stages?: Stages;
}

export interface GroupResult {
  name: string;
  seconds: number;
  rows: Row[];
  notes?: string[];
  error?: string;
}

export interface Results {
  startedAt: string;
  hardware: { cpu: string; cores: number; memoryGiB: number; kernel: string; kubernetes: string; loadAtStart: number };
  groups: GroupResult[];
}

export function median(samples: number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

function summarize(exact: number[]): Summary {
  const samples = exact.map((sample) => Math.round(sample * 10) / 10);
  const [min, max] = [Math.min(...samples), Math.max(...samples)];
  return { median: median(samples), min, max, runs: samples.length, samples };
}

function medianStages(runs: Stages[]): Stages {
  const names = [...new Set(runs.flatMap(Object.keys))];
  return Object.fromEntries(names.map((name) => [name, median(runs.map((stages) => stages[name] ?? 0))]));
}

function meets({ kind, value }: Target, figure: number, baseline = NaN, ratio = NaN): boolean {
  return {
    faster: ratio >= value,
    more: ratio > value,
    within: ratio <= value,
    above: figure - baseline <= value,
    under: figure < value,
    atMost: figure <= value,
  }[kind];
}

export function toRow({ work, unit = 'ms', samples, target, stages, ...measurement }: Measurement): Row {
  const funcflow = summarize(samples);
  const baseline = measurement.baseline && {
    name: measurement.baseline.name,
    ...summarize(measurement.baseline.samples),
  };
  const ratio =
    baseline && (target?.kind === 'faster' ? baseline.median / funcflow.median : funcflow.median / baseline.median);
  const met = target && meets(target, funcflow.median, baseline?.median, ratio);
  return { work, unit, funcflow, baseline, ratio, target, met, stages: stages && medianStages(stages) };
}
