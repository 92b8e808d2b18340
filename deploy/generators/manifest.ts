import { annotated, namespaceManifest, renderChart } from './chart.ts';
import { yamlFile, type Files } from './output.ts';

export const PLACEHOLDER_REGISTRY = 'registry.example.com';

/** Deleting a CRD deletes every Function, so Flux and Argo CD must never prune one. */
const NEVER_PRUNE = {
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
};

export async function manifestFiles(valuesFiles: string[] = []): Promise<Files> {
  const objects = await renderChart({ registry: PLACEHOLDER_REGISTRY }, valuesFiles);
  return {
    'install.yaml': yamlFile(
      namespaceManifest({ 'pod-security.kubernetes.io/enforce': 'restricted' }),
      ...objects.map((each) => (each.kind === 'CustomResourceDefinition' ? annotated(each, NEVER_PRUNE) : each)),
    ),
    'kustomization.yaml': yamlFile({
      apiVersion: 'kustomize.config.k8s.io/v1beta1',
      kind: 'Kustomization',
      resources: ['install.yaml'],
    }),
  };
}
