import type { FunctionResource } from '../../crds/function.ts';
import type { Kind } from '../../crds/kinds.ts';
import type { Problem } from '../../crds/observation.ts';
import type { Owned } from '../clients/objects.ts';
import type { ReleaseRecord } from './record.ts';

/** A release with its record, and the size that it should have now. */
export interface Workload {
  number: number;
  name: string;
  record: ReleaseRecord;
  replicas: number;
  autoscale?: { min: number; max: number; cpu: number };
}

/** What dependents are derived from. It follows from the resources alone, so every worker sees the same one. */
export interface World {
  fn: FunctionResource;
  serving?: Workload;
  /** The release that is being tried. */
  candidate?: Workload;
  /** Whichever of the two takes traffic. */
  routed?: Workload;
  /** True for a while after the API server was out of reach. */
  recovering: boolean;
}

/** One desired object. Its namespace, owner and Function label are added for it. */
export interface Desired {
  /** Default: the Function's. */
  name?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  spec?: Record<string, unknown>;
  /** For a kind that has no spec, such as a ConfigMap's `data`. */
  [field: string]: unknown;
}

/** An owned kind. Listing it in dependents/index.ts brings watching, repair, pruning and a share in readiness. */
export interface Dependent {
  kind: Kind;
  desired(world: World): Desired[];
  /** Fits the desired spec to the live object, for a kind that refuses some updates. */
  specForUpdate?(spec: Desired['spec'], live: Owned): Desired['spec'];
  /** Spares an object that is not desired, for kinds that a step makes. */
  keeps?(world: World, live: Owned): boolean;
  notReady?(live: Owned): Problem | undefined;
  /** A release fails without it. Trouble with any other kind only stalls the Function, and is tried again. */
  essential?: boolean;
  /** What brings the kind's CRD, if it is not built in. */
  installWith?: string;
}
