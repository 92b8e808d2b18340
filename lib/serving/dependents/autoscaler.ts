import type { V2HorizontalPodAutoscalerSpec } from '@kubernetes/client-node';
import { kinds } from '../../kube/kinds.ts';
import type { Dependent } from '../dependent.ts';

/** The default request is so small that any use at all would be over a share of it. */
const ASSUMED_MILLICORES = 500;

export const autoscaler: Dependent = {
  kind: kinds.autoscaler,
  desired({ serving }) {
    if (!serving?.autoscale) return [];
    const { min, max, cpu } = serving.autoscale;
    const { spec: own, status } = serving.release;
    const sizes = [own.deploy.resources, status.artifact?.settings.resources];
    const hasRequest = sizes.some((one) => one?.requests?.cpu ?? one?.limits?.cpu);
    const target = hasRequest
      ? { type: 'Utilization', averageUtilization: cpu }
      : { type: 'AverageValue', averageValue: `${(ASSUMED_MILLICORES * cpu) / 100}m` };
    const spec: V2HorizontalPodAutoscalerSpec = {
      scaleTargetRef: { apiVersion: kinds.deployment.apiVersion, kind: kinds.deployment.kind, name: serving.name },
      minReplicas: min,
      maxReplicas: max,
      metrics: [{ type: 'Resource', resource: { name: 'cpu', target } }],
    };
    return [{ spec }];
  },
};
