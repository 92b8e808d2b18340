import type { V2HorizontalPodAutoscalerSpec } from '@kubernetes/client-node';
import { kinds } from '../../kube/kinds.ts';
import type { Dependent } from '../dependent.ts';

export const autoscaler: Dependent = {
  kind: kinds.autoscaler,
  desired({ serving }) {
    if (!serving?.autoscale) return [];
    const { min, max, cpu } = serving.autoscale;
    const spec: V2HorizontalPodAutoscalerSpec = {
      scaleTargetRef: { apiVersion: kinds.deployment.apiVersion, kind: kinds.deployment.kind, name: serving.name },
      minReplicas: min,
      maxReplicas: max,
      metrics: [
        { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: cpu } } },
      ],
    };
    return [{ spec }];
  },
};
