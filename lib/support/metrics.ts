import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

export class Metrics {
  readonly registry = new Registry();
  readonly watchRestarts = this.#counter('watch_restarts', 'Watches that failed and were started again.', 'kind');
  readonly polls = this.#counter('git_polls', 'Looks at a remote for new commits.', 'result', ['ok', 'error']);
  readonly #releases = this.#counter('releases', 'Releases that ended.', 'result', [
    'Succeeded',
    'Failed',
    'Cancelled',
    'Superseded',
  ]);
  readonly #invocations = this.#counter('invocations', 'Invocations that ended.', 'result', [
    'Succeeded',
    'Failed',
    'Cancelled',
  ]);
  readonly #stages = new Histogram({
    name: 'funcflow_stage_duration_seconds',
    help: 'How long each finished step of a release took.',
    labelNames: ['stage'],
    buckets: [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600],
    registers: [this.registry],
  });

  constructor() {
    collectDefaultMetrics({ register: this.registry });
  }

  releaseEnded(result: string, stages: { name: string; milliseconds: number }[]): void {
    this.#releases.inc({ result });
    for (const { name, milliseconds } of stages) this.#stages.observe({ stage: name }, milliseconds / 1000);
  }

  invocationEnded(result: string): void {
    this.#invocations.inc({ result });
  }

  /** A gauge that is read at each scrape, as a value for each value of its label. */
  gauge(name: string, help: string, label: string | undefined, read: () => [string, number][]): void {
    new Gauge({
      name: `funcflow_${name}`,
      help,
      labelNames: label ? [label] : [],
      registers: [this.registry],
      collect() {
        this.reset();
        for (const [key, value] of read()) this.set(label ? { [label]: key } : {}, value);
      },
    });
  }

  /** Known values start at zero, so that a rate sees the first increase. */
  #counter(name: string, help: string, label: string, known: string[] = []): Counter {
    const counter = new Counter({
      name: `funcflow_${name}_total`,
      help,
      labelNames: [label],
      registers: [this.registry],
    });
    for (const value of known) counter.inc({ [label]: value }, 0);
    return counter;
  }
}
