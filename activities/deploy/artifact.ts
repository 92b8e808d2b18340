import type { Deploy, PodSettings } from '../../crds/deploy.ts';
import { GROUP } from '../../crds/kinds.ts';
import { KNATIVE_PROBES, type Format } from '../runtimes/runtime.ts';
import type { ImageConfig } from '../clients/registry.ts';
import { architectureFor, keychainFor } from '../environment.ts';
import type { Services } from '../services.ts';
import type { Step } from '../step.ts';
import { isLasting, messageOf } from '../support/faults.ts';

export const FORMAT_LABEL = `${GROUP}.format`;
export const PROBES_LABEL = `${GROUP}.probes`;

/** An image, and how it wants to be run when the spec does not say. */
export interface Artifact {
  image: string;
  /** Set for an image of one platform, which only such nodes can run. */
  architecture?: string;
  /** True when the image names a user id above 0, which is the only kind that the kubelet can check. */
  nonRoot: boolean;
  format?: Format;
  replicas?: number;
  autoscale?: Deploy['autoscale'];
  settings: PodSettings;
}

const OPENFAAS_PROBES = { readiness: { httpGet: { path: '/_/health' } }, liveness: { httpGet: { path: '/_/health' } } };
const PIN_ATTEMPTS = 3;

export function runsAsNonRoot({ User = '' }: ImageConfig): boolean {
  return /^[1-9]\d*(:|$)/.test(User);
}

export function onlyPort({ ExposedPorts = {} }: ImageConfig): number | undefined {
  const ports = Object.keys(ExposedPorts).filter((port) => !port.endsWith('/udp'));
  return ports.length === 1 ? parseInt(ports[0] ?? '') || undefined : undefined;
}

/** Pins a prebuilt image and reads how it runs. One that the operator cannot read is left to the nodes, as written. */
export async function prebuiltArtifact(services: Services, { fn, release }: Step): Promise<Artifact> {
  const { registry, events } = services;
  let image = fn.spec.image ?? '';
  let config: ImageConfig = {};
  const keychain = await keychainFor(services, fn);
  try {
    image = await registry.pin(keychain, image);
    config = await registry.config(keychain, image, architectureFor(services, fn));
  } catch (error) {
    if (isLasting(error) ? error.type === 'InvalidImageName' : (release.attempts ?? 0) < PIN_ATTEMPTS) throw error;
    const message = `The operator cannot read ${image}, so the nodes pull it as written: ${messageOf(error)}`;
    await events.record(fn, { type: 'Warning', reason: 'ImageNotPinned', message });
  }
  const variables = [
    ...(config.Env ?? []).map((pair) => pair.split('=')[0]),
    ...(fn.spec.deploy.env ?? []).map(({ name }) => name),
  ];
  const knative = config.Labels?.[PROBES_LABEL] === 'knative' ? KNATIVE_PROBES : undefined;
  return {
    image,
    nonRoot: runsAsNonRoot(config),
    format: config.Labels?.[FORMAT_LABEL] === 'cloudevent' ? 'cloudevent' : undefined,
    settings: { port: onlyPort(config), probes: variables.includes('fprocess') ? OPENFAAS_PROBES : knative },
  };
}
