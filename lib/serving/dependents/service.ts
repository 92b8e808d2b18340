import type { V1ServiceSpec } from '@kubernetes/client-node';
import { kinds } from '../../kube/kinds.ts';
import { labels, podSelector } from '../../kube/names.ts';
import type { Dependent } from '../dependent.ts';
import { PORT_NAME } from '../pod.ts';
import { isOnKnative } from '../scale.ts';

/** No pod has this label. With no selector at all, Kubernetes would leave the last pods' endpoints in place. */
export const ROUTED = 'router';

/** Selects one verified release. Changing the selector is what moves traffic. */
export const service: Dependent = {
  kind: kinds.service,
  essential: true,
  desired({ fn, serving, router, overlapping }) {
    if (!serving || isOnKnative(serving.release)) return [];
    const both = { [labels.function]: fn.metadata.name, [labels.role]: 'function' };
    const spec: V1ServiceSpec = {
      type: 'ClusterIP',
      selector: router?.isReady
        ? podSelector(fn.metadata, ROUTED)
        : overlapping
          ? both
          : podSelector(fn.metadata, serving.name),
      ports: [{ name: PORT_NAME, port: 80, targetPort: PORT_NAME }],
    };
    return [{ spec }];
  },
};
