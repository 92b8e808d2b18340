// Scaling by open requests, as a pure decision.
import type { Report } from '../router/protocol.ts';

/** A count of pods is kept for this long after it was last needed, or for `idleAfter` if that is shorter. */
const SCALE_DOWN_MILLISECONDS = 60_000;

export interface RequestScale {
  min: number;
  max: number;
  /** Unset when a HorizontalPodAutoscaler decides above one pod. */
  concurrency?: number;
  idleMilliseconds: number;
}

export interface Load {
  now: number;
  replicas: number;
  /** Its pods that are not on their way out. */
  pods: { name: string; isDraining: boolean }[];
  /** One from each router that knows it. */
  reports: Pick<Report, 'open' | 'idleMilliseconds' | 'pods'>[];
  /** False when there may be requests that the reports do not show. */
  isComplete: boolean;
}

/** When each count of pods was last needed. */
export type Demand = Map<number, number>;

export interface Scaling {
  replicas: number;
  /** The pods that should get no new requests. */
  draining: string[];
  demand: Demand;
}

/** Grows at once. Shrinks late, and only by pods that every router has stopped using and has no request open on. */
export function scaleByRequests(scale: RequestScale, load: Load, before: Demand | undefined): Scaling {
  const { min, max, concurrency, idleMilliseconds } = scale;
  const { now, replicas, pods, reports, isComplete } = load;
  const open = reports.reduce((sum, report) => sum + report.open, 0);
  const needed = concurrency ? Math.ceil(open / concurrency) : replicas;
  const window = Math.min(SCALE_DOWN_MILLISECONDS, idleMilliseconds);
  const demand = new Map(
    [...(before ?? [[replicas, now]])].filter(([count, at]) => count > needed && now - at < window),
  );
  demand.set(isComplete ? needed : Math.max(needed, replicas), now);

  const isIdle = isComplete && open === 0 && reports.every((report) => report.idleMilliseconds >= idleMilliseconds);
  const least = isIdle || replicas === 0 ? min : Math.max(min, 1);
  const wanted = Math.min(max, Math.max(least, ...(isIdle && !concurrency ? [] : demand.keys())));
  if (wanted >= replicas) return { replicas: wanted, draining: [], demand };

  const openOn = (name: string): number => reports.reduce((sum, report) => sum + (report.pods[name]?.open ?? 0), 0);
  const isQuiet = (name: string): boolean =>
    reports.every((report) => report.pods[name]?.draining !== false) && openOn(name) === 0;
  const surplus = pods
    .toSorted((a, b) => Number(b.isDraining) - Number(a.isDraining) || openOn(a.name) - openOn(b.name))
    .slice(0, Math.max(0, pods.length - wanted));
  // Kubernetes chooses among the marked pods by itself, so a busy one loses its mark before the others go.
  const quiet = surplus.filter(({ name, isDraining }) => isDraining && isQuiet(name));
  const marked = pods.filter(({ isDraining }) => isDraining);
  if (!isComplete || quiet.length === 0) {
    const missingOnly = isComplete && surplus.length === 0 && marked.length === 0;
    return { replicas: missingOnly ? wanted : replicas, draining: surplus.map(({ name }) => name), demand };
  }
  const isSafe = quiet.length === marked.length && pods.length <= replicas;
  return {
    replicas: isSafe ? Math.max(wanted, pods.length - quiet.length) : replicas,
    draining: quiet.map(({ name }) => name),
    demand,
  };
}
