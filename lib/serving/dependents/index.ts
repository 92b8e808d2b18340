import type { Dependent } from '../dependent.ts';
import { autoscaler } from './autoscaler.ts';
import { buildJobs } from './build-jobs.ts';
import { deployment } from './deployment.ts';
import { disruptionBudget } from './disruption-budget.ts';
import { knativeService } from './knative.ts';
import { httpRoute, ingress } from './route.ts';
import { routerSlice } from './router-slice.ts';
import { service } from './service.ts';
import { storedLogs } from './stored-logs.ts';

export const dependents: Dependent[] = [
  deployment,
  service,
  routerSlice,
  knativeService,
  autoscaler,
  disruptionBudget,
  ingress,
  httpRoute,
  buildJobs,
  storedLogs,
];
