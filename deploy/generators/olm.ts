import { GROUP } from '../../lib/kube/kinds.ts';
import { renderChart, type Manifest } from './chart.ts';
import { PLACEHOLDER_REGISTRY } from './manifest.ts';
import { NOTICE, yamlFile, type Files } from './output.ts';

const BUNDLE_LABELS = {
  'operators.operatorframework.io.bundle.mediatype.v1': 'registry+v1',
  'operators.operatorframework.io.bundle.manifests.v1': 'manifests/',
  'operators.operatorframework.io.bundle.metadata.v1': 'metadata/',
  'operators.operatorframework.io.bundle.package.v1': 'funcflow',
  'operators.operatorframework.io.bundle.channels.v1': 'alpha',
  'operators.operatorframework.io.bundle.channel.default.v1': 'alpha',
};

const BUNDLE_VALUES = {
  registry: PLACEHOLDER_REGISTRY,
  // A bundle cannot hold a PersistentVolumeClaim.
  temporal: { embedded: { persistence: { enabled: false } } },
};

const apiVersion = `${GROUP}/v1alpha1`;
const APIS = [
  {
    kind: 'Function',
    description: 'A function that Funcflow builds, verifies and serves.',
    spec: { source: { git: { url: 'https://git.example.com/team/hello.git' } } },
  },
  { kind: 'Release', description: 'One release of a Function. Only the operator writes it.' },
  { kind: 'Invocation', description: 'One durable call to a Function.', spec: { function: 'hello' } },
];

/** The ClusterRoles that the chart binds, with the service account of each. */
function boundRoles(objects: Manifest[]): { serviceAccountName: string; rules: unknown }[] {
  return objects.flatMap(({ kind, metadata, rules }) =>
    kind === 'ClusterRole' && metadata.name.includes(':')
      ? { serviceAccountName: metadata.name.split(':')[1] ?? '', rules }
      : [],
  );
}

function serviceVersion(objects: Manifest[], version: string): Manifest {
  const examples = APIS.flatMap(({ kind, spec }) =>
    spec ? { apiVersion, kind, metadata: { name: 'hello' }, spec } : [],
  );
  const grant = (rules: unknown): object => ({ serviceAccountName: 'funcflow', rules });
  return {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: {
      name: `funcflow.v${version}`,
      annotations: {
        'alm-examples': JSON.stringify(examples),
        capabilities: 'Basic Install',
        categories: 'Developer Tools',
        'operatorframework.io/suggested-namespace': 'funcflow-system',
      },
    },
    spec: {
      displayName: 'Funcflow',
      description: "Takes a function from commit to serving. Set FUNCFLOW_REGISTRY in the Subscription's config.env.",
      version,
      maturity: 'alpha',
      minKubeVersion: '1.30.0',
      provider: { name: 'Funcflow' },
      keywords: ['functions', 'serverless', 'temporal'],
      installModes: ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'].map((type) => ({
        type,
        supported: type === 'AllNamespaces',
      })),
      customresourcedefinitions: {
        owned: APIS.map(({ kind, description }) => ({
          name: `${kind.toLowerCase()}s.${GROUP}`,
          version: 'v1alpha1',
          kind,
          displayName: kind,
          description,
        })),
      },
      install: {
        strategy: 'deployment',
        spec: {
          clusterPermissions: boundRoles(objects),
          // The chart's Role names the install namespace, which a bundle cannot know.
          permissions: [grant([{ apiGroups: [''], resources: ['namespaces'], verbs: ['get'] }])],
          deployments: objects
            .filter(({ kind }) => kind === 'Deployment')
            .map(({ metadata, spec }) => ({ name: metadata.name, label: metadata.labels, spec })),
        },
      },
    },
  };
}

/** The bundle's files, by their path inside it. */
export async function bundleFiles(version: string, valuesFiles: string[] = []): Promise<Files> {
  const objects = await renderChart(BUNDLE_VALUES, valuesFiles);
  // OLM makes the service account and every role itself, those for view, edit and admin included.
  const extras = objects.filter(
    ({ kind }) =>
      !/^(Deployment|ServiceAccount|ValidatingAdmissionPolicy(Binding)?|(Cluster)?Role(Binding)?)$/.test(kind),
  );
  const labels = Object.entries(BUNDLE_LABELS).map(([name, value]) => `LABEL ${name}=${value}\n`);
  return {
    Dockerfile: `# ${NOTICE}\nFROM scratch\n${labels.join('')}COPY manifests /manifests/\nCOPY metadata /metadata/\n`,
    'metadata/annotations.yaml': yamlFile({ annotations: BUNDLE_LABELS }),
    'manifests/funcflow.clusterserviceversion.yaml': yamlFile(serviceVersion(objects, version)),
    ...Object.fromEntries(
      extras.map((each) => [
        `manifests/${each.metadata.name}.${each.kind.toLowerCase()}.yaml`,
        yamlFile({ ...each, metadata: { ...each.metadata, namespace: undefined } }),
      ]),
    ),
  };
}
