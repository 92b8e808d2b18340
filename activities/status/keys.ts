import type { FunctionSpec } from '../../crds/function.ts';
import type { Keys } from '../../crds/status.ts';
import { hashOf } from '../support/hash.ts';

const known = new WeakMap<FunctionSpec, Keys>();

/**
 * Sorts the spec's fields by what a change to them costs: a build, a release, or neither.
 * Stored statuses hold these hashes. A new field with a default would change them, and release every Function again.
 */
export function keysOf(spec: FunctionSpec): Keys {
  const cached = known.get(spec);
  if (cached) return cached;
  const { image, build, deploy, invoke } = spec;
  const origin = spec.source?.inline ?? { ...spec.source?.git, interval: undefined };
  const { runtime, repository, baseImage, env, signingSecretRef } = build;
  const source = hashOf(
    image ?? [origin, runtime, repository, baseImage, env, signingSecretRef, deploy.nodeSelector, invoke?.format],
  );
  const scale = deploy.target === 'knative' ? {} : { replicas: undefined, autoscale: undefined };
  const keys = {
    source,
    release: hashOf([source, build.secretRef, { ...deploy, ...scale, route: undefined, timeout: undefined }, invoke]),
    spec: hashOf({ ...spec, suspend: undefined, schedules: undefined }),
  };
  known.set(spec, keys);
  return keys;
}
