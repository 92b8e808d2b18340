import type { Deploy } from '../../crds/deploy.ts';
import type { FunctionResource } from '../../crds/function.ts';
import type { Artifact, Release, ReleaseSettings } from '../../crds/release.ts';
import { milliseconds } from '../support/duration.ts';
import type { Workload } from './dependent.ts';

const DEFAULT_CONCURRENCY = 100;

type Scale = Pick<Deploy, 'replicas' | 'autoscale'>;

export function isOnKnative({ spec }: { spec: ReleaseSettings }): boolean {
  return spec.deploy.target === 'knative';
}

/** The scale that the spec asks for, else the one that came with the image. */
export function chosenScale(deploy: Scale, artifact: Artifact | undefined): Scale {
  return deploy.replicas !== undefined || deploy.autoscale ? deploy : (artifact ?? {});
}

/** The size that a release starts at, and the bounds of its autoscaler. */
export function scaleOf(fn: FunctionResource, release: Release): Pick<Workload, 'replicas' | 'autoscale' | 'requests'> {
  // Knative keeps scale in the revision, so there it is part of the release.
  if (isOnKnative(release)) {
    const { replicas, autoscale } = chosenScale(release.spec.deploy, release.status.artifact);
    return { replicas: replicas === 0 ? 0 : (autoscale?.min ?? (autoscale ? 0 : (replicas ?? 0))) };
  }
  const { replicas, autoscale } = chosenScale(fn.spec.deploy, release.status.artifact);
  if (!autoscale || replicas === 0) return { replicas: replicas ?? 1 };
  const { min = 1, max, cpu, idleAfter = '5m' } = autoscale;
  const concurrency = autoscale.concurrency ?? (min === 0 && !cpu ? DEFAULT_CONCURRENCY : undefined);
  return {
    replicas: min,
    autoscale: concurrency ? undefined : { min: Math.max(1, min), max, cpu: cpu ?? 80 },
    requests:
      (concurrency ?? min === 0) ? { min, max, concurrency, idleMilliseconds: milliseconds(idleAfter) } : undefined,
  };
}

export function knativeScaleAnnotations({ replicas, autoscale }: Scale): Record<string, string> {
  const values = {
    'min-scale': autoscale ? autoscale.min : replicas,
    'max-scale': autoscale?.max ?? replicas,
    target: autoscale?.concurrency,
    'scale-to-zero-pod-retention-period': autoscale?.idleAfter,
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) =>
      value ? [[`autoscaling.knative.dev/${key}`, String(value)]] : [],
    ),
  );
}
