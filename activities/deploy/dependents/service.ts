import { kinds } from '../../../crds/kinds.ts';
import { podSelector } from '../../../crds/names.ts';
import type { Dependent } from '../dependent.ts';
import { PORT_NAME } from '../pod.ts';

/** Selects one verified release. Changing the selector is the promotion. */
export const service: Dependent = {
  kind: kinds.service,
  essential: true,
  desired: ({ fn, routed }) =>
    routed?.record.target === 'deployment'
      ? [
          {
            spec: {
              type: 'ClusterIP',
              selector: podSelector(fn.metadata, routed.number),
              ports: [{ name: PORT_NAME, port: 80, targetPort: PORT_NAME }],
            },
          },
        ]
      : [],
};
