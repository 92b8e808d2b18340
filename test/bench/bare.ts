// Deployments and Services made without Funcflow.
import { labels } from '../../lib/kube/names.ts';
import { APP_USER } from '../../lib/kube/pods.ts';
import { PORT_NAME } from '../../lib/serving/pod.ts';
import type { KubeObject } from '../support/api.ts';
import { envList } from './pods.ts';
import type { Workspace } from './workspace.ts';

/** The pod that Funcflow made for a Function, so that the other sides have the very same probes and settings. */
export function podSpecOf(space: Workspace, fn: string): KubeObject {
  const deployment = space.all('Deployment').find(({ metadata }) => metadata.labels?.[labels.function] === fn);
  if (!deployment) throw new Error(`The Function ${fn} has no Deployment.`);
  const { spec } = deployment.spec.template;
  // The drain hook runs after the clock has stopped, so it would only make the benchmark longer.
  const { lifecycle, ...container } = spec.containers[0];
  const env = [...container.env, ...envList({ NODE_ENV: 'production', HOME: '/tmp' })];
  const securityContext = { ...container.securityContext, runAsUser: APP_USER };
  return { ...spec, containers: [{ ...container, env, securityContext }] };
}

export function bareDeployment(name: string, pod: KubeObject, image: string, replicas = 1): KubeObject {
  const matchLabels = { app: name };
  const spec = { ...pod, containers: [{ ...pod.containers[0], image }] };
  return {
    kind: 'Deployment',
    metadata: { name },
    spec: { replicas, selector: { matchLabels }, template: { metadata: { labels: matchLabels }, spec } },
  };
}

export function bareService(name: string): KubeObject {
  const ports = [{ name: PORT_NAME, port: 80, targetPort: PORT_NAME }];
  return { kind: 'Service', metadata: { name }, spec: { selector: { app: name }, ports } };
}

/** Makes the Deployment and its Service, or starts a rolling update to the image. */
export async function rollOut(space: Workspace, name: string, pod: KubeObject, image: string): Promise<void> {
  const objects = [bareDeployment(name, pod, image), ...(space.get('Service', name) ? [] : [bareService(name)])];
  await Promise.all(objects.map((object) => space.ns.apply(object)));
}
