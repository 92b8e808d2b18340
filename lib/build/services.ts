import type { FairSlots } from '../support/fair-slots.ts';
import type { Waits } from '../support/waits.ts';
import type { Builders } from './builder/builders.ts';
import type { PlanServices } from './plan.ts';

export interface BuildServices extends PlanServices {
  buildSlots: FairSlots;
  builders: Builders;
  waits: Waits;
}
