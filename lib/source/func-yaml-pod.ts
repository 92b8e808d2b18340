import type { Deploy, PodSettings } from '../../crds/deploy.ts';
import { compact, type Field } from './yaml-field.ts';

type Volume = NonNullable<PodSettings['volumes']>[number];

const QUANTITY = /^(\d+\.?\d*|\.\d+)([eE][-+]?\d+|[KMGTPE]i|[numkMGTPE])?$/;
/** The limit of `spec.deploy.replicas` and `autoscale`. */
const MAX_PODS = 10_000;
/** Knative reads a missing or zero `max` as no limit, and an autoscaler needs one. */
const DEFAULT_MAX_PODS = 10;

function quantity(field: Field): string | undefined {
  const text = field.text();
  if (text && !QUANTITY.test(text)) field.fail('is not a Kubernetes quantity; write one such as 100m or 256Mi');
  return text;
}

export function readQuantities(field: Field): Record<string, string> {
  return compact({ cpu: quantity(field.at('cpu')), memory: quantity(field.at('memory')) }) as Record<string, string>;
}

function volumeSource(entry: Field): Partial<Volume> {
  const secretName = entry.at('secret').text();
  const name = entry.at('configMap').text();
  // func wrote this key misspelt for several releases.
  const claim = entry.at(entry.has('presistentVolumeClaim') ? 'presistentVolumeClaim' : 'persistentVolumeClaim');
  const scratch = entry.at('emptyDir');
  const sources: Partial<Volume>[] = [];
  if (secretName) sources.push({ secret: { secretName } });
  if (name) sources.push({ configMap: { name } });
  if (claim.isSet) {
    const claimName = claim.at('claimName').requiredText();
    sources.push({ persistentVolumeClaim: compact({ claimName, readOnly: claim.at('readOnly').flag() }) });
  }
  if (scratch.isSet || (entry.has('emptyDir') && sources.length === 0)) {
    const medium = scratch.at('medium').text();
    sources.push({ emptyDir: compact({ medium, sizeLimit: quantity(scratch.at('sizeLimit')) }) });
  }
  if (!sources[0] || sources[1]) {
    entry.fail('needs exactly one source; set secret, configMap, persistentVolumeClaim or emptyDir');
  }
  return sources[0];
}

export function readVolumes(list: Field): Volume[] {
  return list.items().map((entry) => {
    const mountPath = entry.at('path').requiredText();
    if (!mountPath.startsWith('/')) entry.at('path').fail('must be absolute; start it with /');
    return { mountPath, ...volumeSource(entry) };
  });
}

export function readProbes(endpoints: Field): PodSettings['probes'] {
  const probe = (field: Field) => {
    const path = field.text();
    return path === undefined ? undefined : { httpGet: { path } };
  };
  return compact({ readiness: probe(endpoints.at('readiness')), liveness: probe(endpoints.at('liveness')) });
}

function podCount(field: Field): number | undefined {
  const count = field.count();
  return count !== undefined && count > MAX_PODS ? field.fail(`is above ${MAX_PODS}; lower it`) : count;
}

/** Bounds that leave no room to scale are a fixed number of pods. */
export function readScaleBounds(minField: Field, maxField: Field): Pick<Deploy, 'replicas' | 'autoscale'> {
  const min = podCount(minField);
  const max = podCount(maxField) || undefined;
  if (max === undefined) return min ? { replicas: min } : {};
  if (min !== undefined && min > max) minField.fail('is above the maximum; lower it, or raise the maximum');
  return min === max ? { replicas: min } : { autoscale: compact({ min, max }) };
}

export function readScale(scale: Field): Pick<Deploy, 'replicas' | 'autoscale'> {
  const bounds = readScaleBounds(scale.at('min'), scale.at('max'));
  const byRequests = (scale.at('metric').text() ?? 'concurrency') === 'concurrency';
  if (!byRequests) scale.at('metric').refuse();
  const target = byRequests ? Math.ceil(Number(scale.at('target').text() ?? NaN)) : NaN;
  if (!Number.isSafeInteger(target) || target < 1) {
    scale.at('target').refuse();
    return bounds;
  }
  if (bounds.replicas && scale.at('max').count()) return bounds;
  const open = compact({ min: scale.at('min').count(), max: Math.max(DEFAULT_MAX_PODS, bounds.replicas ?? 0) });
  return { autoscale: { ...(bounds.autoscale ?? open), concurrency: target } };
}
