import { kinds } from '../../../crds/kinds.ts';
import type { Dependent } from '../dependent.ts';

export const autoscaler: Dependent = {
  kind: kinds.autoscaler,
  desired({ routed }) {
    if (!routed?.autoscale) return [];
    const { min, max, cpu } = routed.autoscale;
    const spec = {
      scaleTargetRef: { apiVersion: kinds.deployment.apiVersion, kind: kinds.deployment.kind, name: routed.name },
      minReplicas: min,
      maxReplicas: max,
      metrics: [
        { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: cpu } } },
      ],
    };
    return [{ spec }];
  },
};
