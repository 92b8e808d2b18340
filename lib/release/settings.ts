import type { FunctionResource } from '../../crds/function.ts';
import { releaseSettings, type ReleaseSettings } from '../../crds/release.ts';
import { pullSecretsOf } from '../kube/placement.ts';
import { ownPodSettings } from '../serving/pod-settings.ts';
import { hashOf } from '../support/hash.ts';

/** What a change to the settings costs, as one hash for each cost. They are only compared, and never stored. */
export interface SettingsKeys {
  /** Which source, as polling follows it. */
  origin: string;
  /** Differs when a new image is needed. */
  image: string;
  /** Differs when new pods are needed for the same image. */
  pods: string;
  /** Differs when a new release is needed. */
  release: string;
  /** Differs when the user has asked for something else to run, which ends a hold. Credentials and scale do not. */
  intent: string;
  /** Differs when a failed release could now go better. */
  attempt: string;
}

const knownSettings = new WeakMap<object, ReleaseSettings>();
const knownKeys = new WeakMap<object, SettingsKeys>();

/** Fills in today's defaults and drops unknown fields, so that an upgrade of the schema never looks like an edit. */
export function normalize(settings: ReleaseSettings): ReleaseSettings {
  const { source, image, build, deploy, invoke } = settings;
  return releaseSettings.safeParse(settings).data ?? { source, image, build, deploy, invoke };
}

/** The part of a Function's spec that a release answers. */
export function settingsOf({ spec }: Pick<FunctionResource, 'spec'>): ReleaseSettings {
  let settings = knownSettings.get(spec);
  if (!settings) {
    const files = spec.source?.inline ?? spec.source?.upload;
    const source = files ? { inlineHash: hashOf(files) } : spec.source;
    knownSettings.set(spec, (settings = normalize({ ...spec, source })));
  }
  return settings;
}

export function keysOf(settings: ReleaseSettings): SettingsKeys {
  let keys = knownKeys.get(settings);
  if (!keys) knownKeys.set(settings, (keys = computeKeys(normalize(settings))));
  return keys;
}

function computeKeys(settings: ReleaseSettings): SettingsKeys {
  const { source, image, build, deploy, invoke } = settings;
  const git = source?.git && { ...source.git, interval: undefined };
  const origin = hashOf([image, source?.inlineHash, git?.url, git?.revision, git?.path]);
  const { runtime, version, command, dockerfile, repository, baseImage, env, projectSecrets } = build;
  const contents = image
    ? [origin]
    : [
        origin,
        runtime,
        version,
        command,
        dockerfile,
        repository,
        baseImage,
        env,
        projectSecrets,
        deploy.nodeSelector,
        invoke?.format,
      ];
  const pod = [deploy.enabled, deploy.target, { ...ownPodSettings(deploy), imagePullSecrets: undefined }];
  const imageKey = hashOf([contents, source && [build.signingSecretRef, build.packagesSecretRef]]);
  const pods = hashOf([pod, pullSecretsOf(settings), revisionScale(settings)]);
  const release = hashOf([imageKey, pods, invoke]);
  return {
    origin,
    image: imageKey,
    pods,
    release,
    intent: hashOf([contents, pod, invoke]),
    attempt: hashOf([release, git, build, deploy.timeout]),
  };
}

/** On Knative, scale is part of a revision, so a change to it needs a release. */
export function revisionScale({ deploy }: ReleaseSettings): object | undefined {
  return deploy.target === 'knative' ? { replicas: deploy.replicas, autoscale: deploy.autoscale } : undefined;
}

/** An earlier release's settings, with what no rollback takes back: today's scale, and today's pull Secrets too. */
export function withCurrentAccess(earlier: ReleaseSettings, current: ReleaseSettings): ReleaseSettings {
  const settings = normalize(earlier);
  const names = new Set([settings, current].flatMap((one) => pullSecretsOf(one) ?? []).map(({ name }) => name));
  const { replicas, autoscale } = current.deploy;
  const imagePullSecrets = names.size > 0 ? [...names].map((name) => ({ name })) : undefined;
  return { ...settings, deploy: { ...settings.deploy, replicas, autoscale, imagePullSecrets } };
}
