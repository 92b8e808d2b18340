import type { Pod } from '../kube/objects.ts';
import type { BuildPlan } from './plan.ts';
import type { LayerName } from './script.ts';

/** The operator's side of a place where a user's build runs. Each call can be made again by another worker. */
export interface Builder {
  readonly pod: Pod;
  /** Hands over the source and the script that makes these layers. */
  feed(plan: BuildPlan, layers: LayerName[]): Promise<void>;
  /** Saves a layer as soon as the build has made it. */
  download(layer: LayerName, file: string, compressed: boolean): Promise<void>;
  /** Waits for the build to end. */
  exitCode(): Promise<number>;
}
