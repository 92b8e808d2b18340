import { isIPv6 } from 'node:net';
import { kinds } from '../../kube/kinds.ts';
import { selectorText } from '../../kube/names.ts';
import { ROUTE_ANNOTATION, ROUTE_LABEL, type RouteSettings, type RouteTarget } from '../../router/protocol.ts';
import { milliseconds } from '../../support/duration.ts';
import type { Dependent, ServingState, Workload } from '../dependent.ts';
import { PORT_NAME } from '../pod.ts';

export function routerSliceName(name: string): string {
  return `${name}-router`;
}

export function canaryWindow({ status }: Workload['release']): string {
  return `${status.workload} ${status.canary?.step}`;
}

/** The route as the routers are to have it. */
export function routeText({ fn, serving, canary }: ServingState): string | undefined {
  if (!serving) return undefined;
  const { maxHeld = 1000, holdTimeout = '1m' } = fn.spec.deploy.autoscale ?? {};
  const { maxLatency } = fn.spec.rollout.canary ?? {};
  const targetOf = ({ name, release, requests }: Workload): RouteTarget => ({
    workload: name,
    release: release.spec.number,
    wakes: requests?.min === 0,
  });
  const tried = canary && {
    ...targetOf(canary),
    weight: canary.release.status.weight,
    window: canaryWindow(canary.release),
    slowMilliseconds: maxLatency ? milliseconds(maxLatency) : undefined,
  };
  const targets = [targetOf(serving), ...(tried ? [tried] : [])];
  return JSON.stringify({ targets, maxHeld, holdMilliseconds: milliseconds(holdTimeout) } satisfies RouteSettings);
}

/** Adds the routers to a Function's Service, and tells them its route. They fill in their own addresses. */
export const routerSlice: Dependent = {
  kind: { ...kinds.endpointSlice },
  labelSelector: selectorText(ROUTE_LABEL),
  essential: true,
  desired(state) {
    const route = routeText(state);
    if (!route || !state.router) return [];
    const { name } = state.fn.metadata;
    return [
      {
        name: routerSliceName(name),
        labels: { ...ROUTE_LABEL, 'kubernetes.io/service-name': name },
        annotations: { [ROUTE_ANNOTATION]: route },
        addressType: isIPv6(process.env.KUBERNETES_SERVICE_HOST ?? '') ? 'IPv6' : 'IPv4',
        ports: [{ name: PORT_NAME, port: state.router.port, protocol: 'TCP' }],
      },
    ];
  },
  keeps: ({ selectsPods }) => !selectsPods,
  notReady: (live) =>
    (live as { endpoints?: unknown[] }).endpoints?.length
      ? undefined
      : {
          reason: 'RouterUnavailable',
          message: "No router has taken the route; check the router's pods beside the operator",
        },
};
