import type { KubeObject } from '../../crds/metadata.ts';
import type { Kind } from './kinds.ts';

// The few fields of Kubernetes' own kinds that the operator reads.

export interface ObjectCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

export interface ContainerExit {
  reason?: string;
  exitCode: number;
  finishedAt?: string;
}

interface ContainerState {
  waiting?: { reason?: string; message?: string };
  running?: object;
  terminated?: ContainerExit;
}

export interface ContainerStatus {
  name: string;
  ready: boolean;
  restartCount: number;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod extends KubeObject {
  /** A store keeps only these. `port` is that of the first container. */
  spec: { nodeName?: string; port?: number };
  status: {
    phase?: string;
    message?: string;
    podIP?: string;
    conditions?: ObjectCondition[];
    containerStatuses?: ContainerStatus[];
  };
}

export interface EndpointSlice extends KubeObject {
  ports?: { port?: number }[];
  endpoints?: { addresses?: string[]; conditions?: { ready?: boolean }; targetRef?: { name: string } }[] | null;
}

export interface ResourceQuota extends KubeObject {
  spec?: { hard?: Record<string, string> };
  status?: { hard?: Record<string, string>; used?: Record<string, string> };
}

export interface LimitRange extends KubeObject {
  spec?: {
    limits?: ({ type: string } & Partial<
      Record<'min' | 'max' | 'default' | 'maxLimitRequestRatio', Record<string, string>>
    >)[];
  };
}

/** A Secret or a ConfigMap. */
export interface DataObject extends KubeObject {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

/** A kind of which a Function owns objects. */
export interface OwnedKind {
  kind: Kind;
  /** What brings the kind's CRD, if it is not built in. */
  installWith?: string;
  /** Default: all that have a Function's label. */
  labelSelector?: string;
}

/** An object that a Function owns. */
export interface Owned extends KubeObject {
  spec?: Record<string, unknown>;
  status?: { conditions?: ObjectCondition[]; [field: string]: unknown };
  data?: unknown;
  /** The top-level fields, such as `spec`, that someone else has edited. The store works this out as the object arrives. */
  edited?: string[];
}

export function findCondition(
  object: { status?: { conditions?: ObjectCondition[] } } | undefined,
  type: string,
): ObjectCondition | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}
