export interface Kind {
  apiVersion: string;
  kind: string;
  plural: string;
}

export const GROUP = 'funcflow.dev';
export const API_VERSION = `${GROUP}/v1alpha1`;

function kind(apiVersion: string, name: string, plural = `${name.toLowerCase()}s`): Kind {
  return { apiVersion, kind: name, plural };
}

export const kinds = {
  function: kind(API_VERSION, 'Function'),
  release: kind(API_VERSION, 'Release'),
  invocation: kind(API_VERSION, 'Invocation'),
  configMap: kind('v1', 'ConfigMap'),
  event: kind('v1', 'Event'),
  limitRange: kind('v1', 'LimitRange'),
  namespace: kind('v1', 'Namespace'),
  node: kind('v1', 'Node'),
  pod: kind('v1', 'Pod'),
  resourceQuota: kind('v1', 'ResourceQuota'),
  secret: kind('v1', 'Secret'),
  service: kind('v1', 'Service'),
  controllerRevision: kind('apps/v1', 'ControllerRevision'),
  deployment: kind('apps/v1', 'Deployment'),
  autoscaler: kind('autoscaling/v2', 'HorizontalPodAutoscaler'),
  job: kind('batch/v1', 'Job'),
  endpointSlice: kind('discovery.k8s.io/v1', 'EndpointSlice'),
  httpRoute: kind('gateway.networking.k8s.io/v1', 'HTTPRoute'),
  ingress: kind('networking.k8s.io/v1', 'Ingress', 'ingresses'),
  disruptionBudget: kind('policy/v1', 'PodDisruptionBudget'),
  knativeService: kind('serving.knative.dev/v1', 'Service'),
} satisfies Record<string, Kind>;
