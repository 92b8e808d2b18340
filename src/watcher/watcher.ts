import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Services } from '../../activities/services.ts';
import { keyOf } from '../../lib/kube/names.ts';
import { followVanished } from '../../lib/kube/vanished.ts';
import { messageOf } from '../../lib/support/errors.ts';
import { WORKFLOW_TYPES } from '../../lib/temporal/protocol.ts';
import { BaseFollower } from './bases.ts';
import { Drainer } from './drainer.ts';
import { expectationsOf, type Watchers } from './expectations.ts';
import { FollowUpStarter } from './follow-ups.ts';
import { FunctionWatcher } from './functions.ts';
import { informersFor, type Informer } from '../../lib/kube/informer.ts';
import { InvocationStarter } from './invocations.ts';
import { ImageMarker } from './marker.ts';
import { OverviewWatcher } from './overviews.ts';
import { Poller } from './poller.ts';
import { PreviewWatcher } from './previews.ts';
import { ReleaseWatcher } from './releases.ts';
import { Sweeper } from './sweeper.ts';
import { TrafficWatcher } from './traffic.ts';
import type { Push } from './webhook.ts';

const SWEEP_MILLISECONDS = 3000;
const TRIM_MILLISECONDS = 30_000;
/** Kubernetes' own components pause for up to a minute before they watch again. */
const RECOVERY_MILLISECONDS = 65_000;

/** Watches the cluster, and sets the reconciler and the workflows going. Every replica runs one. */
export class Watcher {
  readonly #poller: Poller;
  readonly #previews: PreviewWatcher;
  readonly #services: Services;
  readonly #log: Logger;
  readonly #stop: AbortSignal;
  readonly #informers: Informer[];
  readonly #functions: FunctionWatcher;
  readonly #watchers: Watchers;
  #temporalFault: string | undefined;
  #recovery?: NodeJS.Timeout;

  constructor(services: Services, log: Logger, stop: AbortSignal) {
    const { cluster, settings, buildSlots, metrics } = services;
    this.#services = services;
    this.#log = log;
    this.#stop = stop;
    const onError = (key: string, error: unknown): void =>
      log.debug({ key, error: messageOf(error) }, 'will look again');
    this.#functions = new FunctionWatcher(cluster, services.reconciler, onError);
    this.#watchers = {
      overviews: new OverviewWatcher(services, onError),
      releases: new ReleaseWatcher(services, onError),
      invocations: new InvocationStarter(services, onError),
      followUps: new FollowUpStarter(services, onError),
    };
    this.#poller = new Poller(services, (ref, news) => this.#functions.tell(ref, news));
    this.#previews = new PreviewWatcher(services, onError);
    this.#informers = informersFor(cluster.kube, cluster.stores, settings.namespaces);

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
        releases: this.#watchers.releases.queue.depth + this.#watchers.releases.admissions.waiting,
        invocations: this.#watchers.invocations.queue.depth + this.#watchers.invocations.admissions.waiting,
        builds: buildSlots.waiting,
      }),
    );
  }

  /** Starts the watches, and resolves when every store is full. */
  async sync(): Promise<void> {
    const start = (informer: Informer): Promise<void> =>
      informer.start(this.#stop, (error) => {
        const { kind } = informer.store.kind;
        this.#services.metrics.watchRestarts.inc({ kind });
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

  /** Starts reconciling. Fails while Temporal does not answer. */
  async start(): Promise<void> {
    const { workflows, schedules } = this.#services;
    const { overviews, releases, invocations, followUps } = this.#watchers;
    await workflows.countOpen(`WorkflowType = '${WORKFLOW_TYPES.function}'`);
    if (!(await workflows.registerSearchAttributes()))
      this.#log.warn('Temporal refused the search attributes; going on without');
    // A short wait is not worth a write.
    this.#services.waits.on('change', (key) => this.#functions.queue.addAfter(key, 1000));
    schedules.on('synced', (ref) => this.#functions.queue.add(keyOf(ref)));
    for (const watcher of [overviews, releases, invocations, followUps, this.#previews, this.#functions])
      watcher.start();
    new ImageMarker(this.#services).start();
    const sweeper = new Sweeper(this.#services, expectationsOf(this.#services, this.#watchers));
    void this.#every(250, () => this.#poller.tick());
    const traffic = new TrafficWatcher(this.#services, (ref, news) => this.#functions.tell(ref, news));
    const drainer = new Drainer(this.#services, (ref) => this.#functions.queue.addAfter(keyOf(ref), 500));
    void this.#every(250, () => traffic.tick());
    void this.#every(250, () => drainer.tick());
    const bases = new BaseFollower(this.#services, (ref, news) => this.#functions.tell(ref, news));
    void this.#every(1000, () => bases.tick());
    void this.#every(1000, () => invocations.expire());
    void this.#every(2000, () => followVanished(this.#services.cluster));
    void this.#every(TRIM_MILLISECONDS, () => workflows.trimClosed(this.#services.settings.historyBytes));
    void this.#every(500, () => this.#services.builderKeeper.tick());
    // The other half is for layers on their way. The kubelet evicts a pod that passes the limit.
    void this.#every(2000, () => this.#services.git.evict(this.#services.settings.workDiskBytes / 2));
    void this.#every(SWEEP_MILLISECONDS, () =>
      sweeper.sweep().then(
        () => (this.#temporalFault = undefined),
        (error: Error) => {
          this.#temporalFault = messageOf(error.cause ?? error);
          throw error;
        },
      ),
    );
  }

  /** For a push webhook. Returns how many Functions follow the repository. */
  pushed(push: Push): number {
    const following = this.#poller.pollNow(push);
    for (const { metadata, spec } of following) if (spec.previews) this.#previews.queue.add(keyOf(metadata));
    return following.length;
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
}
