import type { Settings } from '../support/settings.ts';
import type { Tracing } from '../support/tracing.ts';
import type { Cluster } from './cluster.ts';
import type { Events } from './events.ts';
import type { Inputs } from './inputs.ts';

/** What every subject works with. Each folder above adds its own part. */
export interface KubeServices {
  settings: Settings;
  cluster: Cluster;
  inputs: Inputs;
  events: Events;
  tracing: Tracing;
}
