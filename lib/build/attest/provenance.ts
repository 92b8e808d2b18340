import type { Release } from '../../../crds/release.ts';
import type { Settings } from '../../support/settings.ts';

export const PROVENANCE_TYPE = 'https://slsa.dev/provenance/v1';

/** How an image was built, as SLSA 1 says it. Variables are named, but their values can be passwords. */
export function provenanceOf({ cluster }: Settings, { metadata, spec, status }: Release): object {
  const { url, revision, path } = spec.source?.git ?? {};
  const { runtime, version, command, dockerfile, baseImage, env } = spec.build;
  const bases = (status.artifact?.bases ?? []).map((base) => base.split('@sha256:'));
  const untilPushed = status.steps.slice(0, status.steps.findIndex(({ name }) => name === 'push') + 1);
  const took = untilPushed.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
  return {
    buildDefinition: {
      buildType: 'https://funcflow.dev/build/v1',
      externalParameters: {
        function: { namespace: metadata.namespace, name: spec.function },
        source: url ? { url, revision, path } : { filesHash: spec.source?.inlineHash },
        build: { runtime, version, command, dockerfile, baseImage, env: env?.map(({ name }) => name) },
      },
      internalParameters: { detected: status.detected },
      resolvedDependencies: [
        ...(url ? [{ uri: `git+${url}`, digest: { gitCommit: status.commit } }] : []),
        ...bases.map(([name, sha256]) => ({ uri: `oci://${name}`, digest: { sha256 } })),
      ],
    },
    runDetails: {
      builder: { id: `https://funcflow.dev/operator/${cluster}` },
      metadata: {
        invocationId: status.workflowId,
        startedOn: status.startedAt,
        finishedOn: new Date(Date.parse(status.startedAt) + took).toISOString(),
      },
    },
  };
}
