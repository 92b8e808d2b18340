import type { Artifact } from '../../crds/release.ts';
import { architectureFor } from '../kube/placement.ts';
import type { KubeServices } from '../kube/services.ts';
import {
  FORMAT_LABEL,
  namesUser,
  onlyPort,
  PROBES_LABEL,
  runsAsNonRoot,
  userIdOf,
  type ImageConfig,
} from '../registry/image-config.ts';
import { keychainFor } from '../registry/keychain.ts';
import type { Registry } from '../registry/registry.ts';
import { milliseconds } from '../support/duration.ts';
import { isTerminal, messageOf } from '../support/errors.ts';
import { KNATIVE_PROBES, OPENFAAS_PROBES } from '../support/probes.ts';
import type { Step } from '../support/step.ts';

/** A name that only the nodes know never resolves here. A name server's hiccup is over by then. */
const LOOKUP_ATTEMPTS = 6;

/** True when the operator will never be able to read the image, as opposed to not just now. */
function isOutOfReach(error: unknown, { fn, release, attempt }: Step): boolean {
  if (isTerminal(error)) return error.type !== 'InvalidImageName';
  if (/host not found|no such host|: Not Found$/.test(messageOf(error))) return attempt >= LOOKUP_ATTEMPTS;
  // A registry that answers, if only with an error, is within reach.
  const answered = /unexpected status code|: [A-Z_]{6,}: /.test(messageOf(error));
  return !answered && Date.now() - Date.parse(release.status.startedAt) > milliseconds(fn.spec.deploy.timeout);
}

/** Pins a prebuilt image and reads how it runs. One that the operator cannot read is left to the nodes, as written. */
export async function prebuiltArtifact(services: KubeServices & { registry: Registry }, step: Step): Promise<Artifact> {
  const { registry, events, cluster } = services;
  const { fn } = step;
  let image = fn.spec.image ?? '';
  let config: ImageConfig = {};
  const keychain = await keychainFor(services, fn);
  const architecture = architectureFor(cluster, fn);
  let user = await cluster.assignedUsers.of(fn.metadata.namespace);
  try {
    image = await registry.pin(keychain, image);
    config = await registry.config(keychain, image, architecture);
    if (!user && namesUser(config))
      user = userIdOf(config, await registry.accounts(keychain, image, architecture, step.signal));
  } catch (error) {
    if (!isOutOfReach(error, step)) throw error;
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
    user,
    format: config.Labels?.[FORMAT_LABEL] === 'cloudevent' ? 'cloudevent' : undefined,
    settings: { port: onlyPort(config), probes: variables.includes('fprocess') ? OPENFAAS_PROBES : knative },
  };
}
