// Which branches get a preview, and what its Function is.
import type { FunctionResource, FunctionSpec, Previews } from '../../crds/function.ts';
import { pullSecretsOf } from '../kube/placement.ts';
import { withoutPrivileges, withoutSecretValues } from '../kube/privileges.ts';
import { isCommitStatus } from '../notice/receivers.ts';
import { hashOf } from '../support/hash.ts';

/** Short enough for Knative too. The hash keeps apart branches that differ only in what a name cannot hold. */
export function previewName(parent: string, branch: string): string {
  const word = (branch.split('/').at(-1) ?? '').toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return `${parent.slice(0, 22)}-${word.slice(0, 20)}-${hashOf([parent, branch]).slice(0, 6)}`.replace(/-+/g, '-');
}

/** Those that have a preview keep it, so that a new branch takes nobody's away. */
export function chooseBranches(
  { branches: pattern, max }: Previews,
  branches: string[],
  previewed: string[],
): { chosen: string[]; waiting: string[] } {
  const parts = pattern.split(/\*+/).map((part) => part.replace(/[^\w/-]/g, '\\$&'));
  const wanted = new RegExp(`^${parts.join('.*')}$`);
  const matching = branches.filter((branch) => branch.length <= 255 && wanted.test(branch)).sort();
  const inOrder = [...new Set([...previewed.filter((branch) => matching.includes(branch)).sort(), ...matching])];
  return { chosen: inOrder.slice(0, max), waiting: inOrder.slice(max) };
}

function withoutSecrets(spec: FunctionSpec): FunctionSpec {
  const { build, deploy, invoke } = spec;
  return {
    ...spec,
    build: {
      ...build,
      env: withoutSecretValues(build.env),
      secretRef: undefined,
      packagesSecretRef: undefined,
      projectSecrets: false,
    },
    // Only the operator and the nodes see these, where a Dockerfile's steps could read build.secretRef.
    deploy: { ...withoutPrivileges(deploy), imagePullSecrets: pullSecretsOf(spec) },
    invoke: invoke && { ...invoke, headers: withoutSecretValues(invoke.headers) },
  };
}

export function previewSpec({ metadata, spec: parent }: FunctionResource, branch: string): FunctionSpec {
  const { source, build, deploy, invoke, notify, suspend } = parent.previews?.secrets ? parent : withoutSecrets(parent);
  return {
    source: { git: source?.git && { ...source.git, revision: branch } },
    build: {
      ...build,
      repository: build.repository && `${build.repository}-${previewName(metadata.name, branch)}`,
      signingSecretRef: undefined,
    },
    deploy: { ...deploy, replicas: undefined, autoscale: { min: 0, max: 1 }, route: undefined, public: undefined },
    invoke,
    rollout: { bake: '0s' },
    notify: notify?.filter(isCommitStatus),
    suspend,
  };
}
