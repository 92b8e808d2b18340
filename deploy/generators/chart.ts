import { join } from 'node:path';
import { execa } from 'execa';
import { parseAllDocuments } from 'yaml';
import { definitions } from './definitions.ts';

export const NAMESPACE = 'funcflow-system';
export const CHART = join(import.meta.dirname, '..', 'chart');

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  [field: string]: unknown;
}

/** Creation order: each kind may name the ones before it. Kinds not listed come last. */
const ORDER = [
  'CustomResourceDefinition',
  'ServiceAccount',
  'ClusterRole',
  'ClusterRoleBinding',
  'Role',
  'RoleBinding',
];

function position({ kind }: Manifest): number {
  return ORDER.includes(kind) ? ORDER.indexOf(kind) : ORDER.length;
}

/** What `helm install funcflow` would create. Files in `valuesFiles` win over `values`. */
export async function renderChart(values: object, valuesFiles: string[] = []): Promise<Manifest[]> {
  const flags = ['-', ...valuesFiles].map((file) => `--values=${file}`);
  const { stdout } = await execa('helm', ['template', 'funcflow', CHART, `--namespace=${NAMESPACE}`, ...flags], {
    input: JSON.stringify(values),
  });
  const rendered = parseAllDocuments(stdout).flatMap((document) => (document.toJS() as Manifest | null) ?? []);
  // The chart's copy of a CRD may be the stale file that this run replaces.
  const fresh = Object.values(definitions()) as Manifest[];
  return rendered
    .map((object) => fresh.find((crd) => crd.metadata.name === object.metadata.name) ?? object)
    .sort((a, b) => position(a) - position(b));
}

export function annotated(object: Manifest, annotations: Record<string, string>): Manifest {
  return {
    ...object,
    metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } },
  };
}

export function namespaceManifest(labels?: Record<string, string>): Manifest {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE, labels } };
}
