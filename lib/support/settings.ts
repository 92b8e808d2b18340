import type { Receiver } from '../../crds/notify.ts';
import type { BaseImages } from './base-images.ts';

/** The part of the operator's configuration that activities use. */
export interface Settings {
  /** Keeps this install's workflow ids and task queue apart from others in the same Temporal namespace. */
  cluster: string;
  taskQueue: string;
  /** A hash of the workflows' code. */
  workflowsVersion: string;
  temporalNamespace: string;
  temporalUiUrl?: string;
  /** What closed workflows may take of the embedded Temporal's volume. */
  historyBytes?: number;
  /** Empty for all namespaces. */
  namespaces: string[];
  /** Where the routers' pods are. */
  routers: { namespace: string; selector: string };
  registry: string;
  registryLayout: 'nested' | 'flat';
  /** What nodes call the registry's host, if not what pods do. */
  registryPullHost?: string;
  registryAuthFile?: string;
  /** Whether to log in to the registry with the pod's cloud identity. */
  registryIdentity?: boolean;
  insecureRegistries: string[];
  images: BaseImages;
  proxy: { http?: string; https?: string; none?: string };
  caFile?: string;
  signingDir?: string;
  /** For Functions that name no receiver, each with the folder that holds its Secret. */
  notify?: (Receiver & { folder: string })[];
  buildConcurrency: number;
  /** How many Invocations a namespace with a flood of them starts in a second. */
  invocationRate: number;
  /** How long a builder stays after a build, and how many may in all. */
  builders: { idleMilliseconds: number; max: number };
  workDir: string;
  workDiskBytes: number;
}
