import type { V1ServiceSpec } from '@kubernetes/client-node';
import { kinds } from '../../kube/kinds.ts';
import { podSelector } from '../../kube/names.ts';
import type { Dependent } from '../dependent.ts';
import { PORT_NAME } from '../pod.ts';
import { isOnKnative } from '../scale.ts';

/** Selects one verified release. Changing the selector is what moves traffic. */
export const service: Dependent = {
  kind: kinds.service,
  essential: true,
  desired({ fn, serving }) {
    if (!serving || isOnKnative(serving.release)) return [];
    const spec: V1ServiceSpec = {
      type: 'ClusterIP',
      selector: podSelector(fn.metadata, serving.name),
      ports: [{ name: PORT_NAME, port: 80, targetPort: PORT_NAME }],
    };
    return [{ spec }];
  },
};
