import type { Client } from '@temporalio/client';
import type { Cluster } from './clients/cluster.ts';
import type { Events } from './clients/events.ts';
import type { Git } from './clients/git.ts';
import type { Inputs } from './clients/inputs.ts';
import type { Registry } from './clients/registry.ts';
import type { Sources } from './clone/sources.ts';
import type { Settings } from './settings.ts';
import type { FairSlots } from './support/fair-slots.ts';

export interface Meters {
  releaseEnded(result: string, stages: { name: string; milliseconds: number }[]): void;
  invocationEnded(result: string): void;
}

/** Everything that activities are made from. */
export interface Services {
  settings: Settings;
  cluster: Cluster;
  inputs: Inputs;
  events: Events;
  git: Git;
  sources: Sources;
  registry: Registry;
  temporal: Client;
  buildSlots: FairSlots;
  meters: Meters;
}
