import { GROUP } from '../../lib/kube/kinds.ts';
import { annotated, namespaceManifest, renderChart, type Manifest } from './chart.ts';
import { PLACEHOLDER_REGISTRY } from './manifest.ts';
import { yamlFile, type Files } from './output.ts';

const ADDON_GROUP = 'addon.open-cluster-management.io';
const apiVersion = `${ADDON_GROUP}/v1alpha1`;
const onHub = { name: 'funcflow', namespace: 'funcflow-hub' };

/** The hub fills these in for each cluster. */
const TEMPLATE_VALUES = {
  clusterName: '{{CLUSTER_NAME}}',
  registry: '{{REGISTRY}}',
  image: { repository: '{{IMAGE_REPOSITORY}}', tag: '{{IMAGE_TAG}}' },
};

/** Removing the add-on must not delete the Functions, nor a namespace that other add-ons share. */
const OUTLIVES_ADDON = ['CustomResourceDefinition', 'Namespace'];

const workAgentRole: Manifest = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name: 'funcflow-work-agent', labels: { 'open-cluster-management.io/aggregate-to-work': 'true' } },
  rules: [
    {
      apiGroups: [GROUP],
      resources: ['functions', 'invocations'],
      verbs: ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'],
    },
  ],
};

async function addOnTemplate(valuesFiles: string[]): Promise<Manifest> {
  const manifests = [namespaceManifest(), ...(await renderChart(TEMPLATE_VALUES, valuesFiles)), workAgentRole].map(
    (each) => (OUTLIVES_ADDON.includes(each.kind) ? annotated(each, { [`${ADDON_GROUP}/deletion-orphan`]: '' }) : each),
  );
  // The agent would replace a claim whole, which one that is bound refuses.
  const manifestConfigs = manifests
    .filter(({ kind }) => kind === 'PersistentVolumeClaim')
    .map(({ metadata: { name, namespace } }) => ({
      resourceIdentifier: { group: '', resource: 'persistentvolumeclaims', name, namespace },
      updateStrategy: { type: 'ServerSideApply' },
    }));
  return {
    apiVersion,
    kind: 'AddOnTemplate',
    metadata: { name: 'funcflow' },
    spec: { addonName: 'funcflow', agentSpec: { workload: { manifests }, manifestConfigs } },
  };
}

const addOn: Manifest = {
  apiVersion,
  kind: 'ClusterManagementAddOn',
  metadata: { name: 'funcflow', annotations: { [`${ADDON_GROUP}/lifecycle`]: 'addon-manager' } },
  spec: {
    addOnMeta: { displayName: 'Funcflow', description: 'Builds, verifies and serves functions.' },
    supportedConfigs: [
      { group: ADDON_GROUP, resource: 'addontemplates', defaultConfig: { name: 'funcflow' } },
      { group: ADDON_GROUP, resource: 'addondeploymentconfigs', defaultConfig: onHub },
    ],
    installStrategy: { type: 'Placements', placements: [onHub] },
  },
};

function settings(version: string): Manifest {
  const variables = { REGISTRY: PLACEHOLDER_REGISTRY, IMAGE_REPOSITORY: 'funcflow', IMAGE_TAG: version };
  return {
    apiVersion,
    kind: 'AddOnDeploymentConfig',
    metadata: onHub,
    spec: {
      // Left out, it defaults to a namespace that all add-ons share.
      agentInstallNamespace: '',
      customizedVariables: Object.entries(variables).map(([name, value]) => ({ name, value })),
    },
  };
}

const placement: Manifest[] = [
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: onHub.namespace } },
  {
    apiVersion: 'cluster.open-cluster-management.io/v1beta2',
    kind: 'ManagedClusterSetBinding',
    metadata: { name: 'global', namespace: onHub.namespace },
    spec: { clusterSet: 'global' },
  },
  {
    apiVersion: 'cluster.open-cluster-management.io/v1beta1',
    kind: 'Placement',
    metadata: onHub,
    spec: {
      predicates: [{ requiredClusterSelector: { labelSelector: { matchLabels: { [`${GROUP}/enabled`]: 'true' } } } }],
      // A cluster that is out of reach for a while must keep its operator.
      tolerations: ['unreachable', 'unavailable'].map((taint) => ({
        key: `cluster.open-cluster-management.io/${taint}`,
        operator: 'Exists',
      })),
    },
  },
];

export async function addOnFiles(version: string, valuesFiles: string[] = []): Promise<Files> {
  return {
    'placement.yaml': yamlFile(...placement),
    'addon.yaml': yamlFile(addOn, settings(version)),
    'template.yaml': yamlFile(await addOnTemplate(valuesFiles)),
    'work-agent-role.yaml': yamlFile(workAgentRole),
    'kustomization.yaml': yamlFile({
      apiVersion: 'kustomize.config.k8s.io/v1beta1',
      kind: 'Kustomization',
      resources: ['placement.yaml', 'template.yaml', 'addon.yaml'],
    }),
  };
}
