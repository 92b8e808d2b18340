import type { V1PodDisruptionBudgetSpec } from '@kubernetes/client-node';
import { kinds } from '../../kube/kinds.ts';
import { podSelector } from '../../kube/names.ts';
import type { Dependent } from '../dependent.ts';
import { isOnKnative } from '../scale.ts';

/** Only above one replica: with a single pod there is nothing to keep serving while it moves. */
export const disruptionBudget: Dependent = {
  kind: kinds.disruptionBudget,
  desired({ fn, serving }) {
    if (
      !serving ||
      isOnKnative(serving.release) ||
      (serving.autoscale?.max ?? serving.requests?.max ?? serving.replicas) < 2
    )
      return [];
    const spec: V1PodDisruptionBudgetSpec = {
      maxUnavailable: 1,
      unhealthyPodEvictionPolicy: 'AlwaysAllow',
      selector: { matchLabels: podSelector(fn.metadata, serving.name) },
    };
    return [{ spec }];
  },
};
