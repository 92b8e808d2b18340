import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { packagePath } from '../../../src/bootstrap/package.ts';
import { kubectl, runInCluster, sandbox, type Namespace } from '../../support/index.ts';

const ROLES = { own: 'check-work-agent', aggregated: 'check-work-aggregate' };

/** Only what the agent needs for itself, and what is labelled for it. A klusterlet also binds `admin`. */
async function grantRoles(cluster: Namespace) {
  await kubectl('apply', '--filename', packagePath('deploy/ocm/work-agent-role.yaml'));
  const resources = ['appliedmanifestworks', 'appliedmanifestworks/status', 'appliedmanifestworks/finalizers'];
  const rules = [{ apiGroups: ['work.open-cluster-management.io'], resources, verbs: ['*'] }];
  const clusterRoleSelectors = [{ matchLabels: { 'open-cluster-management.io/aggregate-to-work': 'true' } }];
  await cluster.apply({ kind: 'ClusterRole', metadata: { name: ROLES.own }, rules });
  await cluster.apply({
    kind: 'ClusterRole',
    metadata: { name: ROLES.aggregated },
    aggregationRule: { clusterRoleSelectors },
  });
  for (const name of Object.values(ROLES)) {
    await cluster.apply({
      kind: 'ClusterRoleBinding',
      metadata: { name },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: cluster.name }],
    });
  }
}

/** Runs the agent with the sandbox as both hub and managed cluster. Returns the function that stops it. */
export async function startWorkAgent(binary: string, cluster: Namespace) {
  await grantRoles(cluster);
  const folder = mkdtempSync(sandbox.path('work-agent-'));
  const kubeconfig = parse(readFileSync(sandbox.kubeconfig, 'utf8'));
  kubeconfig.users[0].user = { token: await cluster.kubectl('create', 'token', 'default') };
  writeFileSync(join(folder, 'kubeconfig'), stringify(kubeconfig));

  const agent = runInCluster(
    [
      ...[binary, 'agent', '--disable-leader-election', '--listen=127.0.0.1:18443', '--status-sync-interval=1s'],
      ...[`--spoke-cluster-name=${cluster.name}`, `--namespace=${cluster.name}`, `--agent-id=${cluster.name}`],
      ...[`--kubeconfig=${sandbox.kubeconfig}`, `--workload-source-config=${sandbox.kubeconfig}`],
      `--spoke-kubeconfig=${join(folder, 'kubeconfig')}`,
    ],
    { cwd: folder, reject: false },
  );
  let stopping = false;
  const ended = agent.then(({ message }) => stopping || console.error(`The work agent ended: ${message}`));
  return async () => {
    stopping = true;
    agent.kill();
    await ended;
    // What a failed check leaves would wait for the agent for ever.
    for (const kind of ['ManifestWork', 'AppliedManifestWork']) {
      for (const { metadata } of await cluster.list(kind)) {
        await cluster.patch(kind, metadata.name, { metadata: { finalizers: [] } });
      }
    }
    await kubectl('delete', 'clusterrole,clusterrolebinding', ...Object.values(ROLES));
    await kubectl('delete', '--filename', packagePath('deploy/ocm/work-agent-role.yaml'));
  };
}
