import type { KubeObject } from '../../crds/metadata.ts';
import { releaseStatus, type Release, type ReleaseStatus } from '../../crds/release.ts';
import { GROUP } from './kinds.ts';

/** Backup tools drop `status`, so a Release carries a copy here. The pod template is left out, as the Deployment has it. */
const CHECKPOINT = `${GROUP}/checkpoint`;

export function checkpointOf(status: ReleaseStatus): Record<string, string> {
  return { [CHECKPOINT]: JSON.stringify({ ...status, template: undefined }) };
}

function readCheckpoint({ metadata }: KubeObject): ReleaseStatus {
  try {
    return releaseStatus.parse(JSON.parse(metadata.annotations?.[CHECKPOINT] ?? ''));
  } catch {
    // Nothing is known of it, so it must neither serve nor run again by itself.
    const at = metadata.creationTimestamp;
    return { phase: 'Cancelled', outcome: 'Cancelled', steps: [], startedAt: at, finishedAt: at };
  }
}

/** Gives a Release that has lost its status the one in its checkpoint, and drops the copy, which only costs memory. */
export function withStatus(release: Release): Release {
  const { [CHECKPOINT]: _copy, ...annotations } = release.metadata.annotations ?? {};
  const slim = { ...release, metadata: { ...release.metadata, annotations } };
  return (release.status as Partial<ReleaseStatus> | undefined)?.phase
    ? slim
    : { ...slim, status: readCheckpoint(release), statusLost: true };
}
