import type { z } from 'zod';
import { artifact, type Artifact } from '../../crds/release.ts';
import { annotations } from '../kube/names.ts';
import { architectureFor } from '../kube/placement.ts';
import { withoutPrivileges } from '../kube/privileges.ts';
import type { KubeServices } from '../kube/services.ts';
import {
  BASE_LABELS,
  FORMAT_LABEL,
  namesUser,
  onlyPort,
  PROBES_LABEL,
  runsAsNonRoot,
  SETTINGS_LABEL,
  userIdOf,
  type ImageConfig,
} from '../registry/image-config.ts';
import { parseImageName, pathBelow } from '../registry/image-name.ts';
import { keychainFor } from '../registry/keychain.ts';
import type { Registry } from '../registry/registry.ts';
import { milliseconds } from '../support/duration.ts';
import { isTerminal, messageOf, problemOf, terminal } from '../support/errors.ts';
import { hashOf } from '../support/hash.ts';
import { KNATIVE_PROBES, OPENFAAS_PROBES } from '../support/probes.ts';
import type { Step } from '../support/step.ts';
import { cut } from '../support/text.ts';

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

const carried = artifact.pick({
  format: true,
  launcher: true,
  drains: true,
  replicas: true,
  autoscale: true,
  settings: true,
});

/** What an image that Funcflow built says about itself. A tag elsewhere could move to one that asks for any Secret. */
function carriedBy({ Labels = {} }: ImageConfig, image: string, isInOwnRegistry: boolean): Partial<Artifact> {
  const text = Labels?.[SETTINGS_LABEL];
  if (!text) return {};
  let how: z.infer<typeof carried>;
  try {
    how = carried.parse(JSON.parse(text));
  } catch {
    throw terminal(
      'InvalidImage',
      `the label ${SETTINGS_LABEL} of ${image} is not valid; build the image again, or remove the label`,
    );
  }
  const isPrivileged = hashOf(withoutPrivileges(how.settings)) !== hashOf(how.settings);
  if (isPrivileged && !isInOwnRegistry && !parseImageName(image).digest)
    throw terminal(
      'DigestRequired',
      `${image} asks for Secrets, claims or a service account of this namespace; to grant those, name it by digest in spec.image`,
    );
  const [name, digest] = [Labels[BASE_LABELS.name], Labels[BASE_LABELS.digest]];
  return { ...how, bases: name && digest ? [cut(`${name}@${digest}`, 512)] : undefined };
}

/** Pins a prebuilt image and reads how it runs. One that the operator cannot read is left to the nodes, as written. */
export async function prebuiltArtifact(services: KubeServices & { registry: Registry }, step: Step): Promise<Artifact> {
  const { registry, events, cluster } = services;
  const { fn } = step;
  let image = fn.spec.image ?? '';
  let config: ImageConfig = {};
  const keychain = (await keychainFor(services, fn)).forImage(image);
  const architecture = architectureFor(cluster, fn);
  let user = await cluster.assignedUsers.of(fn.metadata.namespace);
  try {
    image = await registry.pin(keychain, image);
    config = await registry.config(keychain, image, architecture);
    if (!user && namesUser(config))
      user = userIdOf(config, await registry.accounts(keychain, image, architecture, step.signal));
  } catch (error) {
    if (!isOutOfReach(error, step)) throw error;
    if (fn.metadata.annotations?.[annotations.promotedFrom])
      throw terminal(
        problemOf(error, 'ImageUnreadable').reason,
        `a promoted image holds its settings, so the operator must be able to read it; name a Secret in deploy.imagePullSecrets. ${messageOf(error)}`,
      );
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
    ...carriedBy(
      config,
      fn.spec.image ?? '',
      pathBelow(services.settings.registry, parseImageName(image).repository) !== undefined,
    ),
  };
}
