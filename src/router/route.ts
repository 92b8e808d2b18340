import type { Ref } from '../../crds/metadata.ts';
import { labels } from '../../lib/kube/names.ts';
import type { Report, RouteSettings } from '../../lib/router/protocol.ts';
import { Backend } from './backend.ts';
import type { Exchange, Owner } from './exchange.ts';
import type { RoutedPod } from './pod.ts';

/** For all Functions together. A held request keeps its headers and at most one buffer of its body. */
export const MOST_HELD = 10_000;
const LOOK_MILLISECONDS = 10;
const WAKE_AGAIN_MILLISECONDS = 250;

export interface RouteServices {
  /** Starts a Deployment that is at zero. Resolves to false if it was not. */
  wake(deployment: Ref): Promise<boolean>;
  shared: { held: number; isClosing: boolean };
}

/** Decides where one Function's requests go, and holds them while it has no pod. */
export class Route implements Owner {
  readonly fn: Ref;
  /** True once its Service no longer leads here. */
  isRemoved = false;
  readonly #services: RouteServices;
  readonly #backends = new Map<string, Backend>();
  #settings: RouteSettings;
  #stable?: Backend;
  #canary?: Backend;
  #credit = 0;
  #held: Exchange[] = [];
  #timer?: NodeJS.Timeout;
  #nextWake = 0;

  constructor(fn: Ref, settings: RouteSettings, services: RouteServices) {
    this.fn = fn;
    this.#settings = settings;
    this.#services = services;
  }

  get isClosing(): boolean {
    return this.isRemoved || this.#services.shared.isClosing;
  }

  update(pods: RoutedPod[], settings = this.#settings): void {
    this.#settings = settings;
    const weightBefore = this.#canary?.target.weight;
    const current = settings.targets.map((target) => {
      const backend = this.#backends.get(target.workload) ?? new Backend(target);
      this.#backends.set(target.workload, backend);
      backend.target = target;
      backend.tally.openWindow(target.window, target.slowMilliseconds);
      return backend;
    });
    [this.#stable, this.#canary] = current;
    if (this.#canary?.target.weight !== weightBefore) this.#credit = 0;
    const byWorkload = Map.groupBy(pods, ({ metadata }) => metadata.labels?.[labels.workload]);
    for (const [workload, backend] of this.#backends) {
      backend.setPods(byWorkload.get(workload) ?? []);
      if (!current.includes(backend) && backend.endpoints.length === 0) this.#backends.delete(workload);
    }
    this.#attendToHeld();
  }

  take(exchange: Exchange): void {
    const canary = this.#canary;
    // By turns and not by chance, so that a canary never has more than its share.
    if (canary && (this.#credit += canary.target.weight ?? 0) >= 100) {
      this.#credit -= 100;
      if (this.#sendTo(canary, exchange)) return;
    }
    this.retry(exchange);
  }

  retry(exchange: Exchange): void {
    if (exchange.isAbandoned) return;
    const isLate = performance.now() - exchange.arrived > this.#settings.holdMilliseconds;
    if (isLate) return this.#giveUp(exchange);
    if (this.#held.length === 0 && this.#sendTo(this.#stable, exchange)) return;
    const { shared } = this.#services;
    if (this.#held.length >= this.#settings.maxHeld || shared.held >= MOST_HELD)
      return this.#refuse(
        exchange,
        503,
        `The function has no ready pod, and ${this.#held.length} requests wait for one already`,
      );
    if (this.isRemoved) return this.#refuse(exchange, 503, 'The function is not served here any more');
    this.#held.push(exchange);
    shared.held++;
    if (this.#held.length === 1) this.#attendToHeld();
  }

  reports(): Report[] {
    return [...this.#backends.values()].map((backend) => ({
      namespace: this.fn.namespace,
      function: this.fn.name,
      ...backend.report(backend === this.#stable ? this.#held.length : 0),
    }));
  }

  #sendTo(backend: Backend | undefined, exchange: Exchange): boolean {
    const endpoint = backend?.choose(performance.now());
    if (backend && endpoint) exchange.send(backend, endpoint);
    return Boolean(endpoint);
  }

  #refuse(exchange: Exchange, status: number, message: string): void {
    this.#stable?.tally.count(performance.now() - exchange.arrived, true);
    exchange.refuse(status, message);
  }

  #giveUp(exchange: Exchange): void {
    const seconds = this.#settings.holdMilliseconds / 1000;
    this.#refuse(
      exchange,
      504,
      `No pod of the function took the request within ${seconds} s; see the Function's status`,
    );
  }

  /** Sends or ends what it can, and for the rest wakes the pods and probes them. */
  #attendToHeld(): void {
    clearTimeout(this.#timer);
    const stable = this.#stable;
    if (this.#held.length === 0 || !stable) return;
    const now = performance.now();
    const waiting = this.#held;
    this.#held = [];
    this.#services.shared.held -= waiting.length;
    for (const exchange of waiting) {
      if (exchange.isAbandoned || this.#sendTo(stable, exchange)) continue;
      if (now - exchange.arrived > this.#settings.holdMilliseconds) this.#giveUp(exchange);
      else this.#held.push(exchange);
    }
    this.#services.shared.held += this.#held.length;
    stable.lastUsed = now;
    const [oldest] = this.#held;
    if (!oldest) return;
    // The longer a start takes, the less often it is looked at.
    this.#timer = setTimeout(() => this.#attendToHeld(), Math.max(LOOK_MILLISECONDS, (now - oldest.arrived) / 200));
    for (const endpoint of stable.endpoints) void endpoint.probe().then((isUp) => isUp && this.#attendToHeld());
    if (!stable.target.wakes || now < this.#nextWake) return;
    this.#nextWake = now + WAKE_AGAIN_MILLISECONDS + (now - oldest.arrived) / 10;
    void this.#services.wake({ namespace: this.fn.namespace, name: stable.target.workload }).then((woke) => {
      if (woke) stable.tally.counts.coldStarts++;
    });
  }
}
