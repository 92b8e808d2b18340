import { API_VERSION, kinds, type Kind } from '../../lib/kube/kinds.ts';
import { manifestConfig } from './manifest-work-rules.ts';

export interface Workload {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: object; annotations?: Record<string, string> };
  spec?: Record<string, unknown>;
  status?: unknown;
}

export interface WorkOptions {
  cluster?: string;
  placement?: string;
  name?: string;
  namespace?: string;
  targetNamespace: string;
  maxConcurrency: number;
  progressDeadline: string;
}

const WORK_GROUP = 'work.open-cluster-management.io';
/** The hub's limit on a work's manifests. */
const MAX_BYTES = 500 * 1024;
/** Other kinds may be cluster-wide, so they travel as written. */
const NAMESPACED = ['Function', 'Invocation', 'Secret', 'ConfigMap', 'ServiceAccount', 'PersistentVolumeClaim'];

function ownKind({ apiVersion, kind }: Workload): Kind | undefined {
  return apiVersion === API_VERSION ? [kinds.function, kinds.invocation].find((own) => own.kind === kind) : undefined;
}

/** Wraps manifests in a ManifestWork for one cluster, or a ManifestWorkReplicaSet for a Placement. */
export function wrap(input: Workload[], options: WorkOptions): { work: object; warnings: string[] } {
  const { cluster, placement, targetNamespace, maxConcurrency, progressDeadline } = options;
  if (!cluster && !placement) throw new Error('say where it goes, with --cluster NAME or --placement NAME');
  if (maxConcurrency < 1) throw new Error('--max-concurrency must be at least 1');
  const warnings: string[] = [];
  if (cluster && options.namespace) {
    warnings.push(
      "a ManifestWork lives in its cluster's namespace, so -n has no effect; did you mean --target-namespace?",
    );
  }
  const manifests = input.map((manifest) => prepare(manifest, targetNamespace, warnings));
  check(manifests);
  const first = manifests.find(ownKind);
  if (!first) throw new Error(`the input holds no Function or Invocation of ${API_VERSION}`);
  const name = options.name ?? first.metadata.name;
  const spec = { workload: { manifests }, manifestConfigs: configs(manifests, targetNamespace) };
  if (cluster) {
    const work = { apiVersion: `${WORK_GROUP}/v1`, kind: 'ManifestWork', metadata: { name, namespace: cluster }, spec };
    return { work, warnings };
  }
  const rolloutStrategy = { type: 'Progressive', progressive: { maxConcurrency, maxFailures: 0, progressDeadline } };
  const work = {
    apiVersion: `${WORK_GROUP}/v1alpha1`,
    kind: 'ManifestWorkReplicaSet',
    metadata: { name, namespace: options.namespace },
    spec: { placementRefs: [{ name: placement, rolloutStrategy }], manifestWorkTemplate: spec },
  };
  return { work, warnings };
}

/** Drops what a server adds, so that the output of `kubectl get` can be wrapped too. */
function prepare(manifest: Workload, targetNamespace: string, warnings: string[]): Workload {
  const { name, labels, annotations } = manifest.metadata;
  const namespace = manifest.metadata.namespace ?? (NAMESPACED.includes(manifest.kind) ? targetNamespace : undefined);
  const prepared = { ...manifest, metadata: { name, namespace, labels, annotations }, status: undefined };
  if (ownKind(manifest) !== kinds.invocation) return prepared;
  if (manifest.spec?.ttl !== undefined && manifest.spec.ttl !== '0s') {
    warnings.push(`Invocation ${name}: ttl is set to 0s, because the work agent would run an expired Invocation again`);
  }
  return { ...prepared, spec: { ...manifest.spec, ttl: '0s' } };
}

function check(manifests: Workload[]): void {
  const names = manifests.map(
    ({ kind, metadata }) => `${kind} ${[metadata.namespace, metadata.name].filter(Boolean).join('/')}`,
  );
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`${repeated} appears twice; keep one`);
  if (Buffer.byteLength(JSON.stringify(manifests)) > MAX_BYTES) {
    throw new Error('the manifests are over the 500 KiB that a hub accepts; split them, or move inline sources to git');
  }
}

/**
 * A work is Degraded only when every manifest with that rule is. An Invocation can succeed on the old release
 * while the new one fails, so beside a Function it gets no say; it still holds the rollout by Progressing.
 */
function configs(manifests: Workload[], targetNamespace: string): object[] {
  const decisive = manifests.some((manifest) => ownKind(manifest) === kinds.function)
    ? kinds.function
    : kinds.invocation;
  return manifests.flatMap((manifest) => {
    const kind = ownKind(manifest);
    const { name, namespace = targetNamespace } = manifest.metadata;
    return kind ? [manifestConfig(kind, { name, namespace }, { degrades: kind === decisive })] : [];
  });
}
