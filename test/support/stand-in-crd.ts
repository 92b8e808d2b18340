import type { Kind } from '../../lib/kube/kinds.ts';
import { eventually } from './eventually.ts';
import { Namespace } from './namespace.ts';
import { conditionOf, untilGone } from './serving.ts';

const CRD = 'CustomResourceDefinition';
const cluster = new Namespace('default');

function nameOf({ apiVersion, plural }: Kind): string {
  return `${plural}.${apiVersion.split('/')[0]}`;
}

/**
 * Installs a CRD that takes any fields, in place of another project's. Test files run side by side, so every test
 * that needs a given CRD present or absent belongs in one file.
 */
export async function installStandIn(kind: Kind): Promise<void> {
  const [group, version] = kind.apiVersion.split('/');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await cluster.apply({
    kind: CRD,
    // The API server demands this annotation in groups under k8s.io.
    metadata: { name: nameOf(kind), annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in for tests' } },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: kind.kind, plural: kind.plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  });
  await eventually(async () => conditionOf(await cluster.get(CRD, nameOf(kind)), 'Established').status === 'True');
}

export async function removeStandIn(kind: Kind): Promise<void> {
  await cluster.delete(CRD, nameOf(kind));
  await untilGone(cluster, CRD, nameOf(kind));
}
