// What the operator and the routers agree on.
import { z } from 'zod';
import type { EndpointSlice } from '../kube/objects.ts';
import { GROUP } from '../kube/kinds.ts';

/** Marks the EndpointSlice that leads a Function's Service to the routers. Tenants cannot write EndpointSlices. */
export const ROUTE_LABEL = { 'endpointslice.kubernetes.io/managed-by': `router.${GROUP}` };
export const ROUTE_ANNOTATION = `${GROUP}/route`;
/** On a pod that is to get no new requests. Kubernetes also removes such a pod first. */
export const DRAINING_ANNOTATION = { 'controller.kubernetes.io/pod-deletion-cost': '-1000' };

export const ADMIN_PORT = 8081;
/** Each Function has a port of its own, so nothing in a request decides where it goes. */
export const ROUTE_PORTS = { first: 10_000, count: 20_000 };

const target = z.object({
  workload: z.string(),
  release: z.int(),
  /** Set for a canary. The first target takes the rest. */
  weight: z.int().min(0).max(100).optional(),
  /** A canary's requests are counted apart for each value of this. */
  window: z.string().optional(),
  slowMilliseconds: z.number().optional(),
  /** Whether a request may start it from zero. */
  wakes: z.boolean(),
});
export type RouteTarget = z.infer<typeof target>;

const route = z.object({
  targets: z.array(target).min(1).max(2),
  maxHeld: z.int(),
  holdMilliseconds: z.number(),
});
export type RouteSettings = z.infer<typeof route>;

export function routeOf({ metadata }: EndpointSlice): RouteSettings | undefined {
  try {
    return route.parse(JSON.parse(metadata.annotations?.[ROUTE_ANNOTATION] ?? ''));
  } catch {
    return undefined;
  }
}

export function portOfRoute({ ports }: EndpointSlice): number | undefined {
  const port = ports?.[0]?.port ?? 0;
  return port >= ROUTE_PORTS.first && port < ROUTE_PORTS.first + ROUTE_PORTS.count ? port : undefined;
}

/** Of two that name one port, the older has it. */
export function isOlder({ metadata: one }: EndpointSlice, { metadata: other }: EndpointSlice): boolean {
  return `${one.creationTimestamp} ${one.uid}` < `${other.creationTimestamp} ${other.uid}`;
}

/** Upper bounds, in milliseconds. One more bucket takes the rest. */
export const LATENCY_BUCKETS = [1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000];

export interface Counts {
  requests: number;
  errors: number;
  coldStarts: number;
  /** For each of LATENCY_BUCKETS, not cumulative. */
  latencies: number[];
  totalMilliseconds: number;
}

export interface WindowCounts {
  id?: string;
  requests: number;
  errors: number;
  slow: number;
}

/** What one router knows of one release's pods. */
export interface Report {
  namespace: string;
  function: string;
  workload: string;
  release: number;
  /** Requests that are open, including those that are held. */
  open: number;
  idleMilliseconds: number;
  /** By the pod's name. */
  pods: Record<string, { open: number; draining: boolean }>;
  counts: Counts;
  window: WindowCounts;
}

export interface Reports {
  reports: Report[];
  /** When one Function was asked about: its route as this router has it. */
  route?: string;
}
