import type { V1IngressSpec } from '@kubernetes/client-node';
import { kinds } from '../../kube/kinds.ts';
import type { ObjectCondition } from '../../kube/objects.ts';
import type { Dependent } from '../dependent.ts';

export const ingress: Dependent = {
  kind: kinds.ingress,
  desired({ fn, serving }) {
    const { route } = fn.spec.deploy;
    if (!serving || !route || route.gateway) return [];
    const { host, path, ingressClassName, tlsSecretName, annotations } = route;
    const backend = { service: { name: fn.metadata.name, port: { number: 80 } } };
    const rules = [{ host, http: { paths: [{ path, pathType: 'Prefix', backend }] } }];
    const tls = tlsSecretName ? [{ hosts: [host], secretName: tlsSecretName }] : undefined;
    return [{ annotations, spec: { ingressClassName, rules, tls } satisfies V1IngressSpec }];
  },
};

export const httpRoute: Dependent = {
  kind: kinds.httpRoute,
  installWith: 'the Gateway API, or remove deploy.route.gateway',
  desired({ fn, serving }) {
    const { route } = fn.spec.deploy;
    if (!serving || !route?.gateway) return [];
    const rule = {
      matches: [{ path: { type: 'PathPrefix', value: route.path } }],
      backendRefs: [{ name: fn.metadata.name, port: 80 }],
    };
    return [
      { annotations: route.annotations, spec: { parentRefs: [route.gateway], hostnames: [route.host], rules: [rule] } },
    ];
  },
  notReady({ status }) {
    const parents = (status?.parents ?? []) as { conditions?: ObjectCondition[] }[];
    const refusal = parents
      .flatMap(({ conditions = [] }) => conditions)
      .find(({ type, status }) => type === 'Accepted' && status === 'False');
    return (
      refusal && { reason: 'RouteNotAccepted', message: `The Gateway does not accept the route: ${refusal.message}` }
    );
  },
};
