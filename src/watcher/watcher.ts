import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Services } from '../../activities/services.ts';
import { messageOf } from '../../activities/support/faults.ts';
import { functionWorkflowId, invocationWorkflowId } from '../../crds/names.ts';
import type { Metrics } from '../operator/metrics.ts';
import { FunctionSignals } from './functions.ts';
import { Informer } from './informer.ts';
import { InvocationStarter } from './invocations.ts';
import { Poller } from './poller.ts';
import { Workflows } from './workflows.ts';

const SWEEP_MILLISECONDS = 3000;
/** Equal counts can hide one missing workflow behind one orphan, so every so often the ids are compared anyway. */
const SWEEPS_PER_LISTING = 20;
/** Kubernetes' own components pause for up to a minute before they watch again. */
const RECOVERY_MILLISECONDS = 65_000;

/** Turns changes into signals, and decides nothing. Every replica runs one; a signal sent twice does no harm. */
export class Watcher {
  readonly poller: Poller;
  readonly #services: Services;
  readonly #metrics: Metrics;
  readonly #log: Logger;
  readonly #stop: AbortSignal;
  readonly #informers: Informer[];
  readonly #workflows: Workflows;
  readonly #functions: FunctionSignals;
  readonly #invocations: InvocationStarter;
  #temporalFault: string | undefined;
  #recovery?: NodeJS.Timeout;
  #sweeps = 0;
  #suspects = new Set<string>();

  constructor(services: Services, metrics: Metrics, log: Logger, stop: AbortSignal) {
    const { cluster, settings, temporal, buildSlots } = services;
    this.#services = services;
    this.#metrics = metrics;
    this.#log = log;
    this.#stop = stop;
    const onError = (key: string, error: unknown): void =>
      log.debug({ key, error: messageOf(error) }, 'will look again');
    this.#workflows = new Workflows(temporal, settings);
    this.#functions = new FunctionSignals(services, this.#workflows, onError);
    this.#invocations = new InvocationStarter(cluster, this.#workflows, onError);
    this.poller = new Poller(services, this.#workflows, metrics);
    this.#informers = cluster.stores.flatMap((store) => {
      if (settings.namespaces.length === 0) return new Informer(cluster.kube, store);
      return store.options.clusterScoped
        ? []
        : settings.namespaces.map((namespace) => new Informer(cluster.kube, store, namespace));
    });

    metrics.gauge('temporal_up', 'Whether Temporal answers.', undefined, () => [['', this.#temporalFault ? 0 : 1]]);
    metrics.gauge('watch_up', 'Whether every watch of a kind works.', 'kind', () =>
      [...Map.groupBy(this.#informers, ({ store }) => store.kind.kind)].map(([kind, list]) => [
        kind,
        list.some(({ fault }) => fault) ? 0 : 1,
      ]),
    );
    metrics.gauge('functions', 'Functions by phase.', 'phase', () =>
      [...Map.groupBy(cluster.functions.all(), ({ status }) => status.phase ?? 'Pending')].map(([phase, list]) => [
        phase,
        list.length,
      ]),
    );
    metrics.gauge('queue_depth', 'Work that is waiting.', 'queue', () =>
      Object.entries({
        functions: this.#functions.queue.depth,
        invocations: this.#invocations.queue.depth,
        builds: buildSlots.waiting,
      }),
    );
  }

  /** Starts the watches, and resolves when every store is full. */
  async sync(): Promise<void> {
    const start = (informer: Informer): Promise<void> =>
      informer.start(this.#stop, (error) => {
        const { kind } = informer.store.kind;
        this.#metrics.watchRestarts.inc({ kind });
        this.#log.warn({ kind, error }, 'a watch failed, and will start again');
        this.#noteOutage();
      });
    await Promise.all(this.#informers.map(start));
    // A process that has just started cannot know that there was no outage just before.
    if (this.#services.cluster.functions.all().length > 0) this.#noteOutage();
  }

  #noteOutage(): void {
    const { cluster } = this.#services;
    cluster.recovering = true;
    clearTimeout(this.#recovery);
    this.#recovery = setTimeout(() => {
      cluster.recovering = false;
      this.#functions.lookAtAll();
    }, RECOVERY_MILLISECONDS);
  }

  /** Starts signalling. Fails while Temporal does not answer. */
  async start(): Promise<void> {
    await this.#workflows.countOpen();
    if (!(await this.#workflows.registerSearchAttributes()))
      this.#log.warn('Temporal refused the search attributes; going on without');
    this.#functions.start();
    this.#invocations.start();
    void this.#every(250, () => this.poller.tick());
    void this.#every(1000, () => this.#invocations.expire());
    void this.#every(60_000, () => this.#services.git.evict());
    void this.#every(SWEEP_MILLISECONDS, () =>
      this.#sweep().catch((error: Error) => {
        this.#temporalFault = messageOf(error.cause ?? error);
        throw error;
      }),
    );
  }

  troubles(): string[] {
    const watches = this.#informers.flatMap(({ store, fault }) =>
      fault ? `the watch of ${store.kind.plural} is down: ${fault}` : [],
    );
    return this.#temporalFault ? [`Temporal is down: ${this.#temporalFault}`, ...watches] : watches;
  }

  async #every(milliseconds: number, work: () => Promise<void> | void): Promise<void> {
    while (!this.#stop.aborted) {
      try {
        await work();
      } catch (error) {
        this.#log.warn({ error: messageOf(error) }, 'a periodic task failed, and will run again');
      }
      await sleep(milliseconds);
    }
  }

  /** Finds resources without an open workflow, as after a termination or a lost database, and the reverse. */
  async #sweep(): Promise<void> {
    const { cluster, settings } = this.#services;
    const count = await this.#workflows.countOpen();
    this.#temporalFault = undefined;
    const expected = new Set([
      ...cluster.functions.all().map(({ metadata }) => functionWorkflowId(settings.cluster, metadata)),
      ...cluster.invocations
        .all()
        .flatMap(({ metadata, status }) => (status.finishedAt ? [] : invocationWorkflowId(settings.cluster, metadata))),
    ]);
    const due = this.#sweeps++ % SWEEPS_PER_LISTING === 0 || count !== expected.size || this.#suspects.size > 0;
    if (!due || this.#functions.queue.depth > 0) return;

    const odd = expected.symmetricDifference(new Set(await this.#workflows.listOpen()));
    // Temporal's listing lags, so a workflow must be odd twice running.
    for (const id of odd.intersection(this.#suspects)) {
      const [, namespace = '', name = '', invocation] = id.split('/');
      if (invocation) this.#invocations.force({ namespace, name: invocation });
      else this.#functions.force({ namespace, name });
    }
    this.#suspects = odd;
  }
}
