import { kinds } from '../../../crds/kinds.ts';
import { podSelector } from '../../../crds/names.ts';
import type { Dependent } from '../dependent.ts';

/** Only above one replica: with a single pod there is nothing to keep serving while it moves. */
export const disruptionBudget: Dependent = {
  kind: kinds.disruptionBudget,
  desired({ fn, routed }) {
    if (routed?.record.target !== 'deployment' || (routed.autoscale?.max ?? routed.replicas) < 2) return [];
    const selector = { matchLabels: podSelector(fn.metadata, routed.number) };
    return [{ spec: { maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow', selector } }];
  },
};
