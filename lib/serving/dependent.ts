import type { V1PodTemplateSpec } from '@kubernetes/client-node';
import type { FunctionResource } from '../../crds/function.ts';
import type { Release } from '../../crds/release.ts';
import type { Owned, OwnedKind } from '../kube/objects.ts';
import type { Problem } from '../support/errors.ts';
import type { RequestScale } from './autoscaler.ts';

/** A release's pods, and how many it should have now. */
export interface Workload {
  name: string;
  release: Release;
  template: V1PodTemplateSpec;
  replicas: number;
  /** The fewest pods that it must have now, as for a gate or an Invocation. */
  least?: number;
  /** For a HorizontalPodAutoscaler. */
  autoscale?: { min: number; max: number; cpu: number };
  /** Set when it scales by open requests, or sleeps. */
  requests?: RequestScale;
}

/** What dependents are derived from. It follows from the resources alone, so every replica sees the same one. */
export interface ServingState {
  fn: FunctionResource;
  /** Newest first. */
  releases: Release[];
  /** All that should exist, newest first: the one being tried, the one that serves, and any that stands by. */
  workloads: Workload[];
  /** The one that takes traffic. */
  serving?: Workload;
  /** The one that takes a share of it. */
  canary?: Workload;
  /** Set while requests are to pass through the routers. `isReady` once they have taken the route. */
  router?: { port: number; isReady: boolean };
  /** True while the Service selects the pods that are being replaced too. */
  overlapping: boolean;
  /** True when the Service's own selector has brought it a ready pod, or there is none to bring. */
  selectsPods: boolean;
  /** True for a workload that has been left, and may still finish requests or Invocations. */
  isFinishing(workload: string): boolean;
  /** True for a while after the API server was out of reach. */
  recovering: boolean;
}

/** One desired object. Its namespace, owner and Function label are added for it. */
export interface Desired {
  /** Default: the Function's. */
  name?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  spec?: object;
  /** For a kind that has no spec, such as a ConfigMap's `data`. */
  [field: string]: unknown;
}

/** An owned kind. Listing it in dependents/index.ts brings watching, repair, pruning and a share in readiness. */
export interface Dependent extends OwnedKind {
  desired(state: ServingState): Desired[];
  /** Fits the desired spec to the live object, for a kind in which some updates are refused or harmful. */
  specForUpdate?(spec: Desired['spec'], live: Owned): Desired['spec'];
  /** Spares an object that is not desired. */
  keeps?(state: ServingState, live: Owned): boolean;
  notReady?(live: Owned): Problem | undefined;
  /** A release fails without it. Trouble with any other kind only marks the Function as Stalled, and is tried again. */
  essential?: boolean;
}
