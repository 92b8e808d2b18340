export interface Kind {
  apiVersion: string;
  kind: string;
  plural: string;
}

export interface Ref {
  namespace: string;
  name: string;
}

export interface Metadata extends Ref {
  uid: string;
  resourceVersion: string;
  creationTimestamp: string;
  generation?: number;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean }[];
  managedFields?: { manager?: string; subresource?: string; fieldsV1?: Record<string, unknown> }[];
}

/** An object as the API server returns it. */
export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: Metadata;
}

export const GROUP = 'funcflow.dev';
export const API_VERSION = `${GROUP}/v1alpha1`;

function kind(apiVersion: string, name: string, plural = `${name.toLowerCase()}s`): Kind {
  return { apiVersion, kind: name, plural };
}

export const kinds = {
  function: kind(API_VERSION, 'Function'),
  invocation: kind(API_VERSION, 'Invocation'),
  configMap: kind('v1', 'ConfigMap'),
  event: kind('v1', 'Event'),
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
