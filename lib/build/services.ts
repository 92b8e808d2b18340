import type { KubeServices } from '../kube/services.ts';
import type { Registry } from '../registry/registry.ts';
import type { FairSlots } from '../support/fair-slots.ts';
import type { Builders } from './builder/builders.ts';
import type { Projects } from './projects.ts';

export interface BuildServices extends KubeServices {
  registry: Registry;
  projects: Projects;
  buildSlots: FairSlots;
  builders: Builders;
}
